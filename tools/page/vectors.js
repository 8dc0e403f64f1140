// The section on vector instructions: the tables of `tbstats vector`.
/* global data, summary, rowsOf, note, tablePanel, PLACE_FILTER, functionItem, blockItem */
/* exported vectorSection */

function vectorSection() {
    // Some kinds of instruction are rare, and some processors have none.
    const used = (table, ...names) => names.filter(name => rowsOf(table).some(row => row[name]));
    const show = (table, title, place, item) => table.rows.length > 0 && tablePanel(table, {
        title,
        columns: [...place, 'coverage', 'vector_share', ...used(table, 'vset_share'), 'shape',
            'mean_vl', 'fill', ...used(table, 'masked', 'strided', 'indexed')]
            .filter(name => name !== 'module' || summary.modules > 1),
        bars: ['coverage', 'vector_share', 'fill'],
        filter: place.includes('function') && PLACE_FILTER,
        notes: [],
        item,
    });
    return [
        note('A hot loop with no vector_share did not vectorise. One with little fill runs with ' +
            'its vectors partly empty.'),
        show(data.vector_loop, 'Loops', ['function', 'module', 'line']),
        show(data.vector_function, 'Functions', ['function', 'module'],
            functionItem('vector-function')),
        show(data.vector_block, 'Blocks', ['block', 'function'], blockItem('vector-block')),
        show(data.vector_opcode, 'Opcodes', ['opcode']),
    ];
}
