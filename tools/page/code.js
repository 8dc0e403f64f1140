// What a function or a block opens to: source lines, and guest code beside host code.
/* global data, el, fill, count, plural, share, command, note, bar */
/* exported blocksOnPage, blockView, functionView */

const blocksOnPage = new Map(data.code.blocks.map(fields => {
    const [id, owner, addr, executions, retired, samples, hostBytes, coldBytes, insns] = fields;
    return [id, {id, owner, addr, executions, retired, samples, hostBytes, coldBytes, insns}];
}));

function offsetBy(addr, offset) {
    return `0x${(BigInt(addr) + BigInt(offset)).toString(16)}`;
}

function baseName(path) {
    return path.slice(path.lastIndexOf('/') + 1);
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

// --- A block ---

function hostLine(line) {
    if (typeof line === 'string')
        return el('div', null, line);
    return el('div.aside', null, line[0], el('span.role', null, line[1]));
}

function insnRows(block, [offset, text, samples, place, host]) {
    const [line, source, file] = place || [];
    return [
        place && el('tr.place', null, el('td', {colspan: 4},
            el('span', null, `${file}:${line}`), source)),
        el('tr', null,
            el('td.address', null, offsetBy(block.addr, offset)),
            heatCell('time', samples, data.runSamples, block.samples),
            el('td.guest', null, text),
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
        listing('code', headers, block.insns.map(insn => insnRows(block, insn))));
}

// --- A function's blocks: a list to choose from, beside the chosen one ---

function blockChooser(owner, blocks, first) {
    const shown = el('div.chosen');
    const heat = block => Math.max(block.retired / (data.runRetired || 1),
        block.samples / (data.runSamples || 1));
    const hottest = Math.max(...blocks.map(heat)) || 1;
    const choose = chosen => {
        buttons.forEach((button, i) => button.setAttribute('aria-pressed', blocks[i] === chosen));
        fill(shown, blockView(chosen.id));
    };
    const buttons = blocks.map(block => el('button', {onclick: () => choose(block)},
        el('span', null, `+${offsetBy(block.addr, -BigInt(owner.addr))}`),
        data.runRetired > 0 && el('span', null, share(block.retired, data.runRetired)),
        el('span.bars', null, bar('coverage', block.retired / (data.runRetired || 1) / hottest),
            bar('time', block.samples / (data.runSamples || 1) / hottest))));
    choose(first || blocks[0]);
    return [
        el('div.chooser', null, el('div.choices', null, buttons), shown),
        blocks.length < owner.blocks && note(`The page has the hottest ${count(blocks.length)} ` +
            `of its ${count(owner.blocks)} blocks.`),
    ];
}

// --- A function's source ---

// `context` has the function, its hottest line's figures, and what to do with a click on a line.
function lineRows(fields, file, depth, context) {
    const [line, text, executions, retired = 0, samples = 0, inlined = []] = fields;
    const follow = retired > 0 && file && context.linkTo(baseName(file), line);
    const inner = () => groupRows(inlined, depth + 1, context);
    const unfold = ({target}) => {
        target.closest('tr').after(...inner().flat(Infinity));
        target.remove();
    };
    const unfolded = retired >= context.owner.retired / 20;
    return [el(`tr.${retired ? '' : 'idle'}`, {'data-retired': depth ? null : retired},
        el('td.number', null, executions > 0 && count(executions)),
        heatCell('coverage', retired, context.owner.retired, context.retired),
        heatCell('time', samples, data.runSamples, context.samples),
        el('td.number.line', null, follow
            ? el('button', {onclick: follow, title: 'Show its hottest block'}, String(line))
            : file && String(line)),
        el('td.source', {style: {'--depth': depth}},
            file ? (depth && text ? text.trimStart() : text) : '(no line)',
            inlined.length > 0 && !unfolded && el('button.unfold', {onclick: unfold}, 'inlined'))),
    unfolded ? inner() : []];
}

function groupRows(groups, depth, context) {
    return groups.map(({file, inlined, lines}) => {
        const name = file && baseName(file);
        const title = inlined ? `${inlined}, inlined from ${name}` : name;
        const remark = text => el('tr.remark', null, el('td', {colspan: 4}),
            el('td.source', {style: {'--depth': depth}, title: file}, text));
        return [file ? remark(title) : [], lines.map((fields, i) => [
            i && fields[0] > lines[i - 1][0] + 1 && !depth ? remark('⋯') : [],
            lineRows(fields, file, depth, context)])];
    });
}

function sourceView(owner, groups, linkTo) {
    const lines = groups.flatMap(group => group.lines);
    const most = field => lines.reduce((max, fields) => Math.max(max, fields[field] || 0), 0);
    const context = {owner, linkTo, retired: most(3), samples: most(4)};
    const headers = [['executions', 'number'], ['share', 'number'], ['time', 'number'],
        ['line', 'number'], ['source', 'text']];
    const view = listing('lines', headers, groupRows(groups, 0, context));
    requestAnimationFrame(() => {
        const hottest = view.querySelector(`[data-retired="${context.retired}"]`);
        view.scrollTop = hottest.offsetTop - view.clientHeight / 2;
    });
    return [view, note('share is of this function\'s instructions, and time of the run\'s CPU ' +
        'time. A line\'s figures include the code that was inlined there.')];
}

// `owner` is a row of the table of functions.
function functionView(owner) {
    const groups = data.code.sources[owner.index];
    const hasLines = Boolean(groups && groups.length);
    const blocks = [...blocksOnPage.values()].filter(block => block.owner === owner.index)
        .sort((a, b) => b.retired - a.retired);
    const inside = el('div');
    const show = (tab, ...content) => {
        tabs.forEach((button, i) => button.setAttribute('aria-pressed', i === tab));
        fill(inside, content);
    };
    const showCode = first => show(1, blocks.length
        ? blockChooser(owner, blocks, first) : note('None of its blocks is on the page.'));
    const linkTo = (file, line) => {
        const holds = ([, , , place]) => place && place[0] === line && place[2] === file;
        const block = blocks.find(each => each.insns.some(holds));
        return block && (() => showCode(block));
    };
    const showSource = () => show(0, hasLines ? sourceView(owner, groups, linkTo) : note(groups
        ? 'It has no source lines: build it with `-g`, or put its debug file under the sysroot.'
        : 'Its source lines were left out to keep the page small. The command above prints them.'));
    const tabs = [el('button', {onclick: showSource}, 'Source'),
        el('button', {onclick: () => showCode()}, 'Guest and host code')];
    (hasLines ? showSource : showCode)();

    const place = blocks.length ? `tb:${blocks[0].id}` : owner.addr;
    return [el('div.heading', null, el('div.tabs', null, tabs),
        data.runRetired > 0 && command(`annotate ${place}`)), inside];
}
