// The page that compares two runs, or two suites.
/* global data, rowsOf, el, count, plural, percent, note, tablePanel, headline, warningBox,
   drawPage */

const sides = rowsOf(data.sides);

function sideName({store, run, label}) {
    return data.runs ? store : label || `${store}@${run}`;
}

function comparisonHeader() {
    const figures =
        rowsOf(data.means || data.totals).filter(row => row.change !== null).slice(0, 5);
    const lost = data.runs ? rowsOf(data.runs).filter(row => row.outcome !== 'compared') : [];
    return el('header', null,
        el('h1', null, sideName(sides[0]), el('span', null, 'to'), ' ', sideName(sides[1])),
        el('p.facts', null, data.means ? data.means.title : 'Totals of one pair of runs'),
        warningBox([lost.length > 0 &&
            `${plural(lost.length, 'run')} failed or had no partner, and no figure counts them.`]),
        el('div.figures', null, figures.map(({metric, a, b, change}) => headline(
            `${change > 0 ? '+' : ''}${percent(change)}`, metric,
            [a, b].map(value => count(value, metric === 'hg' ? 3 : 0)).join(' to ')))));
}

// `tables` has that of `diff --by unit`, unless it could not be made.
function changePanel(tables, unit, options = {}) {
    const table = tables[unit];
    return table && table.rows.length > 0 && tablePanel(table, {
        title: `By ${unit}`, bars: ['delta'], filter: 'Filter by name', notes: [], ...options,
    });
}

function totalsPanel(tables) {
    return tablePanel(tables.totals, {title: 'Totals', rows: 40, bars: ['change']});
}

function pairView(row) {
    const tables = row.outcome === 'compared' && data.inside[row.run_b];
    if (!tables)
        return note(row.reason || 'Its tables were left out to keep the page small.');
    return [totalsPanel(tables), changePanel(tables, 'function'), changePanel(tables, 'opcode')];
}

function suiteSection() {
    const anyReason = rowsOf(data.runs).some(row => row.reason);
    return [
        tablePanel(data.runs, {
            columns: ['label', 'change', 'delta', 'retired_a', 'retired_b',
                ...anyReason ? ['reason'] : []],
            bars: ['change'],
            rows: 30,
            filter: 'Filter by label',
            item: {kind: 'run', key: row => row.label, open: pairView},
            notes: ['A row opens to the functions and opcodes that changed.'],
        }),
        data.causes.rows.length > 0 && tablePanel(data.causes, {bars: ['of_run']}),
        tablePanel(data.means, {rows: 40, bars: ['change']}),
    ];
}

function changeSection(id, title, units) {
    const panels = units.map(unit => changePanel(data, unit, {rows: 15})).filter(Boolean);
    return panels.length > 0 && [id, title, () => panels];
}

drawPage(sides.map(sideName).join(' to '), comparisonHeader(), [
    data.runs && ['runs', 'Runs', suiteSection],
    ['totals', data.runs ? 'Sums' : 'Totals',
        () => [tablePanel(data.sides, {title: 'What is compared'}), totalsPanel(data)]],
    changeSection('code', 'Code', ['block', 'function', 'line']),
    changeSection('instructions', 'Instructions', ['opcode', 'class', 'extension']),
]);
