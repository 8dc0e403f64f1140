// What a function opens to: its source, or one of its blocks beside the list of them.
/* global data, el, fill, count, share, bar, command, note, blocksOnPage, functionKey, functionAt,
   offsetBy, blockView, sourceView */
/* exported functionItem */

// `pick(id)` is called for a click. Gives the element, and `choose(id)`, which shows a block and
// gives its button if it has one.
function blockChooser(owner, blocks, pick) {
    const shown = el('div.chosen');
    const heat = block => Math.max(block.retired / (data.runRetired || 1),
        block.samples / (data.runSamples || 1));
    const hottest = Math.max(...blocks.map(heat)) || 1;
    const buttons = blocks.map(block => el('button', {onclick: () => pick(block.id)},
        el('span', null, `+${offsetBy(block.addr, -BigInt(owner.addr))}`),
        data.runRetired > 0 && el('span', null, share(block.retired, data.runRetired)),
        el('span.bars', null, bar('coverage', block.retired / (data.runRetired || 1) / hottest),
            bar('time', block.samples / (data.runSamples || 1) / hottest))));
    const list = el('div.choices', null, buttons);
    const choose = id => {
        buttons.forEach((button, i) => button.setAttribute('aria-pressed', blocks[i].id === id));
        fill(shown, id ? blockView(id) : note('None of its blocks is on the page.'));
        const button = buttons[blocks.findIndex(block => block.id === id)];
        const top = button && button.offsetTop - list.scrollTop;
        if (top < 0 || top >= list.clientHeight)
            list.scrollTop = button.offsetTop - list.clientHeight / 2;
        return button;
    };
    const element = el('div', null,
        el('div.chooser', null, list, shown),
        blocks.length < owner.blocks && note(`The page has ${count(blocks.length)} of its ` +
            `${count(owner.blocks)} blocks.`));
    return {element, choose};
}

function sourcePane(owner, groups, showBlock) {
    if (groups && groups.length)
        return el('div', null, sourceView(owner, groups, showBlock));
    return el('div', null, note(groups
        ? 'It has no source lines: build it with `-g`, or put its debug file under the sysroot.'
        : 'Its source lines were left out to keep the page small. The command above prints them.'));
}

// `owner` is a row of the table of functions. The details of its address are `block=ID`, or
// `tab=source` or `tab=code`; with none, it shows its source if it has any.
function functionView(owner, go) {
    const groups = data.code.sources[owner.index];
    const blocks = [...blocksOnPage.values()].filter(block => block.owner === owner)
        .sort((a, b) => b.retired - a.retired);
    const source = sourcePane(owner, groups, block => go({block}));
    const code = blockChooser(owner, blocks, block => go({block}));
    const tabs = [el('button', {onclick: () => go({tab: 'source'})}, 'Source'),
        el('button', {onclick: () => go({tab: 'code'})}, 'Guest and host code')];

    const show = ({block, tab = groups && groups.length ? 'source' : 'code'}) => {
        const asCode = Number(block) > 0 || tab === 'code';
        const losesFocus = (asCode ? source : code.element).contains(document.activeElement);
        tabs.forEach((button, i) => button.setAttribute('aria-pressed', i === Number(asCode)));
        [source.hidden, code.element.hidden] = [asCode, !asCode];
        const choice = asCode && code.choose(Number(block) || blocks[0] && blocks[0].id);
        if (losesFocus)
            (choice || tabs[Number(asCode)]).focus();
    };
    const place = blocks.length ? `tb:${blocks[0].id}` : owner.addr;
    const heading = el('div.heading', null, el('div.tabs', null, tabs),
        data.runRetired > 0 && command(`annotate ${place}`));
    return {content: [heading, source, code.element], show};
}

// A TableView's `item`, for rows that have a function's module and address.
function functionItem(kind) {
    const open = (row, go) => (functionAt(row) ? functionView(functionAt(row), go)
        : [note('This function\'s code is not on the page. To see it:'),
            command(`annotate ${row.addr}`)]);
    return {kind, key: functionKey, open};
}
