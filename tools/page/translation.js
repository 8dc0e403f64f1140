// The section on what the JIT made of the code.
/* global data, summary, el, fill, count, plural, percent, panel, note, command, lacks, addressOf,
   link, TableView, tablePanel, PLACE_FILTER, blockView, blockItem, PLOT_HINT, scatterPlot */
/* exported translationSection */

function translationPlot(blockTable) {
    const rows = blockTable.rows.filter(row => row.retired && row.hg !== null);
    if (!rows.length) {
        return summary.retired === null ? lacks('execution counts', '-d tb-stats')
            : lacks('translation statistics', '-d tb-stats');
    }
    const points = rows.map(row => ({
        x: row.retired,
        y: Math.max(row.hg, 1),
        weight: row.samples || 0,
        address: blockTable.addressOf(row),
        describe: () => [row.function, `tb:${row.block} · h/g ${count(row.hg, 2)}`,
            `${percent(row.coverage)} of instructions`,
            row.time !== null && `${percent(row.time)} of time`],
    }));
    return panel('h/g against hotness', data.top_block.command,
        scatterPlot(points, {
            xTitle: 'instructions retired in the block',
            yTitle: 'host bytes for each guest instruction',
            level: {y: Math.max(summary.hg, 1), label: 'all the code'},
        }),
        note(`The ${plural(rows.length, 'hottest block')}. Those to the upper right are both hot ` +
            'and large. Orange ones were sampled, and grow with their time. An h/g under 1 ' +
            `is drawn at 1. ${PLOT_HINT}`));
}

// One of a region's tables, in which each block's id leads to its code.
function regionTable(region, table, bars) {
    const view = new TableView(table, {bars, rows: Infinity});
    for (const row of view.rows) {
        for (const cell of view.line(row).querySelectorAll('[data-column$="block"]')) {
            const block = row[cell.dataset.column];
            if (block)
                fill(cell, link(addressOf('region', region.id, {block}), String(block)));
        }
    }
    return [el('h4', null, table.title), view.element, table.notes.map(note)];
}

function regionView(row) {
    const region = data.regions.find(each => each.id === row.region);
    if (!region) {
        return [note('Blocks that ran as they were first translated, each alone. This one cost ' +
            'most:'), blockView(row.worst_block)];
    }
    const code = el('div');
    const content = [
        el('div.heading', null, el('b', null, `region:${region.id}`),
            command(region.blocks.command)),
        new TableView(region.about).element,
        region.about.notes.map(note),
        regionTable(region, region.blocks, ['time']),
        region.exits && regionTable(region, region.exits, ['taken']),
        code,
    ];
    const show = ({block}) => {
        fill(code, blockView(Number(block) || row.worst_block),
            note('A block\'s id above leads to its code; the costliest comes first. This is its ' +
                'most-executed translation, which may be in another region.'));
        if (block)
            requestAnimationFrame(() => code.scrollIntoView({block: 'nearest'}));
    };
    return {content, show};
}

function regionPanel() {
    return tablePanel(data.jit_region, {
        title: 'Regions',
        columns: ['function', 'region', 'blocks', 'insns_per_entry', 'share', 'time', 'hg',
            'ended_by'],
        bars: ['share', 'time'],
        item: {kind: 'region', key: row => row.region || 'first', open: regionView},
        notes: ['A region is hot blocks that were compiled together, and share is of the cost of ' +
            'all host code. A row opens to its blocks, registers and exits.'],
    });
}

function translationSection() {
    const blockTable = new TableView(data.top_block, {
        columns: ['function', 'block', 'addr', 'executions', 'coverage', 'time', 'guest_insns',
            'ops', 'ops_opt', 'host_bytes', 'hg', 'spills'],
        bars: ['coverage', 'time'],
        filter: PLACE_FILTER,
        item: blockItem('block'),
    });
    return [
        translationPlot(blockTable),
        panel('Blocks', data.top_block.command, blockTable.element,
            note('Sizes and hg are those of a block\'s most-executed translation. A function\'s ' +
                'hg takes in all the translations of its blocks.')),
        data.jit_region && regionPanel(),
        data.jit_opcode && tablePanel(data.jit_opcode, {
            title: 'Host code by guest opcode',
            bars: ['share'],
            item: blockItem('opcode', row => row.opcode),
            notes: ['cost is bytes of hot host code times executions. Code that enters or leaves ' +
                'a block has rows of its own, in brackets. A row opens to its worst block.'],
        }),
    ];
}
