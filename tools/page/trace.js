// The section on the run's trace: the tables of `pt report`, and a plot.
/* global data, summary, rowsOf, el, count, plural, percent, panel, note, addressOf, tablePanel,
   PLACE_FILTER, blockItem, functionItem, PLOT_HINT, scatterPlot */
/* exported traceSection */

function tracePlot() {
    const rows = rowsOf(data.pt.blocks).filter(row => row.ns_per_exec && row.host_bytes);
    const points = rows.map(row => ({
        x: row.host_bytes,
        y: row.ns_per_exec,
        weight: row.time_ns,
        address: addressOf('trace-block', row.block),
        describe: () => [row.function, `tb:${row.block} · ${plural(row.host_bytes, 'host byte')}`,
            `${count(row.ns_per_exec, 2)} ns an execution`, `${percent(row.time)} of time`],
    }));
    const plot = points.length > 0 &&
        scatterPlot(points, {xTitle: 'host bytes', yTitle: 'nanoseconds for each execution'});
    return panel('Time per execution against size', data.pt.blocks.command, plot, note(plot
        ? `The blocks with enough ticks to be timed. A circle grows with its time. ${PLOT_HINT}`
        : 'No block has both a size and enough ticks to be timed.'));
}

function traceSection() {
    const {trace, gaps, time, correlation, slow, blocks, functions, sequences, jumps, ...others} =
        data.pt;
    const minor = ['addr', 'ticks', 'time_ns', summary.modules === 1 && 'module'];
    const show = (table, item, hidden = []) => table.rows.length > 0 && tablePanel(table, {
        columns: table.columns.map(column => column.name)
            .filter(name => !minor.includes(name) && !hidden.includes(name)),
        bars: ['time'],
        filter: item && PLACE_FILTER,
        item,
    });
    return [
        tablePanel(trace), show(gaps),
        el('div.pair', null, tablePanel(time), tablePanel(correlation)),
        tracePlot(),
        show(slow, blockItem('slow-block')),
        show(blocks, blockItem('trace-block'), ['module', 'executions', 'ops']),
        show(functions, functionItem('trace-function')),
        el('details', null, el('summary', null, 'Sequences, indirect jumps, threads and cpus'),
            show(sequences, blockItem('sequence')), show(jumps, blockItem('jump')),
            Object.values(others).map(table => show(table))),
    ];
}
