// The page's functions and blocks, and which of them an id or an address of the guest's means.
/* global data, rowsOf, command, addressOf, link */
/* exported functionRows, blocksOnPage, functionKey, functionAt, blocksIn, rowTest, whereElse */

const functionRows = data.top_function ? rowsOf(data.top_function) : [];

// By id; only one run's page has any. `owner` is a row of functionRows, unless that lacks it.
const blocksOnPage = new Map((data.code ? data.code.blocks : []).map(fields => {
    const [id, number, addr, executions, retired, samples, hostBytes, coldBytes, insns] = fields;
    const owner = functionRows[number];
    return [id, {id, owner, addr, executions, retired, samples, hostBytes, coldBytes, insns}];
}));

// As tbstats takes it, too.
function functionKey({module, addr}) {
    return `${module}:${addr}`;
}

function functionAt(place) {
    return functionRows.find(row => row.module === place.module && row.addr === place.addr);
}

// The ids of the blocks that a row of any table names.
function blocksIn(row) {
    return Object.keys(row).filter(name => name.endsWith('block') && row[name])
        .map(name => row[name]);
}

// Reads "tb:35", "0x1077e" and "demo:0x1077e". A bare "35" is both an id and an address.
function readPlace(text) {
    const [, id] = /^(?:tb:)?(\d+)$/i.exec(text) || [];
    const [, module, digits] = /^(?!tb:)(?:(.+):)?(?:0x)?([\da-f]+):?$/i.exec(text) || [];
    return {id: Number(id), module, addr: digits && BigInt(`0x${digits}`)};
}

// The blocks on the page that have this id, or hold this address.
function blocksAt({id, module, addr}) {
    const holds = block => (!module || block.owner && block.owner.module === module) &&
        block.insns.some(([offset]) => BigInt(block.addr) + BigInt(offset) === addr);
    return [...blocksOnPage.values()].filter(block => block.id === id || addr && holds(block));
}

// Gives a test of whether a row of any table is about the place that `text` names.
function rowTest(text) {
    const place = readPlace(text);
    const blocks = blocksAt(place);
    const ids = new Set([place.id, ...blocks.map(block => block.id)]);
    const owners = new Set(blocks.map(block => block.owner && functionKey(block.owner)));
    const startsThere = row => row.addr && BigInt(row.addr) === place.addr &&
        (!place.module || row.module === place.module);
    return row => startsThere(row) || (blocksIn(row).length
        ? blocksIn(row).some(id => ids.has(id)) : owners.has(functionKey(row)));
}

// For a place that a table lacks: a link to its code under its function, or else the command that
// shows it. Nothing if `text` is not plainly a place.
function whereElse(text) {
    const block = blocksAt(readPlace(text)).find(each => each.owner);
    if (block) {
        return link(addressOf('function', functionKey(block.owner), {block: block.id}),
            `Open tb:${block.id} in ${block.owner.function}`);
    }
    return /^(tb:\d+|([\w.+-]+:)?0x[\da-f]+)$/i.test(text) && command(`show ${text}`);
}
