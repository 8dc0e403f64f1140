// What a block opens to: its guest code beside its host code.
/* global data, el, count, plural, share, command, note, addressOf, link, blocksOnPage, blocksIn,
   functionKey */
/* exported SAMPLES_LAND_LATE, offsetBy, listing, heatCell, blockView, blockItem */

const SAMPLES_LAND_LATE = 'A sample lands just after the instruction that was slow, so the cause ' +
    'of much time is often what ran before it.';

function offsetBy(addr, offset) {
    return `0x${(BigInt(addr) + BigInt(offset)).toString(16)}`;
}

function listing(kind, headers, rows) {
    const header = ([name, type]) => el(`th.${type}`, {scope: 'col'}, name);
    return el('div.listing', {tabindex: 0}, el(`table.${kind}`, null,
        el('thead', null, el('tr', null, headers.map(header))), el('tbody', null, rows)));
}

// A share, on a ground whose strength follows it. Nothing for none.
function heatCell(kind, part, whole, hottest) {
    return el(`td.number.heat.${kind}`, {style: {'--heat': Math.sqrt(part / (hottest || 1))}},
        part > 0 && share(part, whole));
}

function hostLine(line) {
    if (typeof line === 'string')
        return el('div', null, line);
    return el('div.aside', null, line[0], el('span.role', null, line[1]));
}

function vectorUse([shape, executions, elements, capacity]) {
    return el('div.aside', null, `${shape} · mean vl ${count(elements / executions, 1)} · ` +
        `${share(elements, capacity)} full`);
}

function insnRows(block, [offset, text, samples, place, host, vectors]) {
    const [line, source, file] = place || [];
    return [
        place && el('tr.place', null, el('td', {colspan: 4},
            el('span', null, `${file}:${line}`), source)),
        el('tr', null,
            el('td.address', null, offsetBy(block.addr, offset)),
            heatCell('time', samples, data.runSamples, block.samples),
            el('td.guest', null, text, vectors && vectorUse(vectors)),
            el('td.host', null, host.map(hostLine))),
    ];
}

function blockView(id) {
    const block = blocksOnPage.get(id);
    const words = `show tb:${id}`;
    if (!block)
        return [note('This block\'s code is not on the page. To see it:'), command(words)];
    const hotBytes = block.hostBytes - block.coldBytes;
    const facts = [
        data.runRetired && plural(block.executions, 'execution'),
        plural(block.insns.length, 'guest instruction'),
        hotBytes && plural(hotBytes, 'host byte'),
        hotBytes && `h/g ${count(hotBytes / block.insns.length, 2)}`,
        block.coldBytes && `${plural(block.coldBytes, 'cold byte')} not shown`,
    ];
    const headers = [['addr', 'text'], ['time', 'number'], ['guest', 'text'], ['host', 'text']];
    return el('div.block', null,
        el('div.heading', null,
            el('span', null, el('b', null, `tb:${id} `), facts.filter(Boolean).join(' · ')),
            command(words)),
        listing('code', headers, block.insns.map(insn => insnRows(block, insn))),
        block.samples > 0 && note(SAMPLES_LAND_LATE));
}

// A TableView's `item`, for rows that open to the blocks that they name.
function blockItem(kind, key = row => blocksIn(row).join('-')) {
    const inFunction = id => {
        const {owner} = blocksOnPage.get(id) || {};
        return owner && el('p.note', null,
            link(addressOf('function', functionKey(owner), {block: id}), `Open ${owner.function}`));
    };
    const open = row => [...new Set(blocksIn(row))].map(id => [blockView(id), inFunction(id)]);
    return {kind, key, open};
}
