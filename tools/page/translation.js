// The section on what the JIT made of the code.
/* global data, summary, count, plural, percent, panel, note, lacks, TableView, tablePanel,
   PLACE_FILTER, blockItem, PLOT_HINT, scatterPlot */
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
        data.jit_opcode && tablePanel(data.jit_opcode, {
            title: 'Host code by guest opcode',
            bars: ['share'],
            item: blockItem('opcode', row => row.opcode),
            notes: ['cost is bytes of hot host code times executions. Code that enters or leaves ' +
                'a block has rows of its own, in brackets. A row opens to its worst block.'],
        }),
    ];
}
