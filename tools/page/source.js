// A function's source lines, with their counts and the lines that were inlined there.
/* global data, el, count, note, SAMPLES_LAND_LATE, listing, heatCell */
/* exported sourceView */

const MISS_KINDS = Object.keys(data.misses || {});

function baseName(path) {
    return path.slice(path.lastIndexOf('/') + 1);
}

// `context` has the function, its hottest line's figures, and `showBlock(id)`.
function lineRows(fields, file, depth, context) {
    const [line, text, executions, retired = 0, samples = 0, inlined = [], block, ...misses] =
        fields;
    const follow = block > 0 && context.showBlock && (() => context.showBlock(block));
    const inner = () => groupRows(inlined, depth + 1, context);
    const toggle = ({target}) => {
        const opening = target.getAttribute('aria-expanded') === 'false';
        const row = target.closest('tr');
        const isInner = next => next && Number(next.dataset.depth) > depth;
        while (isInner(row.nextSibling))
            row.nextSibling.remove();
        row.after(...(opening ? inner().flat(Infinity) : []));
        target.setAttribute('aria-expanded', opening);
    };
    const unfolded = retired >= context.owner.retired / 20;
    return [el(`tr.${retired ? '' : 'idle'}`, {'data-depth': depth, 'data-retired': retired},
        el('td.number', null, executions > 0 && count(executions)),
        heatCell('coverage', retired, context.owner.retired, context.retired),
        heatCell('time', samples, data.runSamples, context.samples),
        MISS_KINDS.map((_, i) => el('td.number', null, misses[i] > 0 && count(misses[i]))),
        el('td.number.line', null, follow
            ? el('button', {onclick: follow, title: 'Show its hottest block'}, String(line))
            : file && String(line)),
        el('td.source', {style: {'--depth': depth}},
            file ? (depth && text ? text.trimStart() : text) : '(no line)',
            inlined.length > 0 &&
                el('button.unfold', {'aria-expanded': unfolded, 'onclick': toggle}, 'inlined'))),
    unfolded ? inner() : []];
}

function groupRows(groups, depth, context) {
    return groups.map(({file, inlined, lines}) => {
        const name = file && baseName(file);
        const title = inlined ? `${inlined}, inlined from ${name}` : name;
        const remark = text => el('tr.remark', {'data-depth': depth},
            el('td', {colspan: 4 + MISS_KINDS.length}),
            el('td.source', {style: {'--depth': depth}, title: file}, text));
        return [file ? remark(title) : [], lines.map((fields, i) => [
            i && fields[0] > lines[i - 1][0] + 1 && !depth ? remark('⋯') : [],
            lineRows(fields, file, depth, context)])];
    });
}

// `owner` is a row of the table of functions. `showBlock` is null on a page that has no blocks.
function sourceView(owner, groups, showBlock) {
    const lines = groups.flatMap(group => group.lines);
    const most = field => lines.reduce((max, fields) => Math.max(max, fields[field] || 0), 0);
    const context = {owner, showBlock, retired: most(3), samples: most(4)};
    const headers = [['executions', 'number'], ['share', 'number'], ['time', 'number'],
        ...MISS_KINDS.map(kind => [kind, 'number']), ['line', 'number'], ['source', 'text']];
    const view = listing('lines', headers, groupRows(groups, 0, context));
    const firstShown = new ResizeObserver(() => {
        const hottest = view.querySelector(`[data-depth="0"][data-retired="${context.retired}"]`);
        if (view.clientHeight) {
            view.scrollTop = hottest.offsetTop - view.clientHeight / 2;
            firstShown.disconnect();
        }
    });
    firstShown.observe(view);
    return [view, note('share is of this function\'s instructions, and time of the run\'s CPU ' +
        'time. A line\'s figures include the code that was inlined there' +
        `${showBlock ? ', and its number leads to the block in which it ran most' : ''}.`),
    owner.samples > 0 && note(SAMPLES_LAND_LATE)];
}
