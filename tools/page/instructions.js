// The section on which instructions ran.
/* global data, el, tablePanel */
/* exported kindPanel, instructionSection */

// `table` is from `top --by` a class, extension or opcode.
function kindPanel(table, options = {}) {
    const {name} = table.columns[0];
    return tablePanel(table, {
        title: `By ${name}`, columns: [name, 'retired', 'coverage'], bars: ['coverage'], notes: [],
        ...options,
    });
}

function instructionSection() {
    return el('div.pair', null, kindPanel(data.top_class, {rows: 16}),
        el('div', null, kindPanel(data.top_extension),
            kindPanel(data.top_opcode, {filter: 'Filter by opcode', rows: 6})));
}
