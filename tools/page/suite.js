// The page of a suite: its runs, and what they add up to.
/* global data, summary, el, count, plural, brief, command, panel, note, functionKey, TableView,
   tablePanel, sourceView, headline, warningBox, drawPage, kindPanel, instructionSection */

const FUNCTION_COLUMNS = ['function', 'module', 'calls', 'retired', 'coverage'];

function suiteHeader() {
    const facts = [`from ${summary.started} UTC`, plural(summary.processes, 'process', 'processes'),
        data.scopeOptions && `only${data.scopeOptions}`];
    return el('header', null,
        el('h1', null, plural(summary.runs, 'run')),
        el('p.facts', null, facts.filter(Boolean).join(' · ')),
        warningBox([summary.failed &&
            `${plural(summary.failed, 'run')} did not exit with status 0.`]),
        el('div.figures', null,
            summary.retired !== null &&
                headline(brief(summary.retired), 'instructions retired', count(summary.retired)),
            summary.seconds !== null && headline(`${count(summary.seconds, 2)} s`, 'in all'),
            headline(count(summary.modules), 'programs and libraries'),
            headline(count(summary.functions), 'functions')));
}

function runView({run}) {
    const tables = data.inside[run] || {};
    return [
        tables.function && tablePanel(tables.function,
            {title: 'Functions', columns: FUNCTION_COLUMNS, bars: ['coverage'], notes: []}),
        tables.class && kindPanel(tables.class),
        note('For this run\'s own page, with its code:'), command(`html --run ${run} -o run.html`),
    ];
}

function runsSection() {
    return tablePanel(data.runs, {
        title: 'Each run',
        columns: ['label', 'run', 'state', 'exit_status', 'signal', 'retired'],
        rows: 30,
        filter: 'Filter by label or command',
        item: {kind: 'run', key: row => row.run, open: runView},
        notes: ['A row opens to its functions and instructions.',
            data.runs.rows.length < summary.runs &&
                `These are the first ${count(data.runs.rows.length)} runs.`].filter(Boolean),
    });
}

function linesView(row) {
    const groups = data.sources[row.index];
    if (groups && groups.length)
        return sourceView(row, groups, null);
    return note(groups ? 'It has no source lines: build it with `-g`.'
        : 'Its source lines were left out to keep the page small.');
}

function suiteFunctionSection() {
    const table = new TableView(data.top_function, {
        columns: [...FUNCTION_COLUMNS, 'time', 'time_error'],
        bars: ['coverage', 'time'],
        rows: 15,
        filter: 'Filter by name',
        item: {kind: 'function', key: functionKey, open: linesView},
    });
    return panel('Added up over the runs', data.top_function.command, table.element,
        note('A heading sorts, and a row opens to its source.'));
}

drawPage(plural(summary.runs, 'run'), suiteHeader(), [
    ['runs', 'Runs', runsSection],
    ['functions', 'Functions', suiteFunctionSection],
    data.top_class && ['instructions', 'Instructions', instructionSection],
    ['totals', 'Totals', () => tablePanel(data.summary, {title: 'All the runs'})],
]);
