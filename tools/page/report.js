// The report on one run: its sections, in order.
/* global data, summary, rowsOf, el, count, plural, brief, percent, command, panel, note, lacks,
   headline, warningBox, drawPage, instructionSection, functionRows, blocksOnPage, PLACE_FILTER,
   TableView, tablePanel, functionItem, coveragePlot, FlameGraph, translationSection,
   traceSection,
   vectorSection */

const FEW_SAMPLES = 100;

function total(rows, column) {
    return rows.reduce((sum, row) => sum + row[column], 0);
}

// --- What ran ---

function programName() {
    const [first] = rowsOf(data.processes);
    const path = first ? first.program : summary.command;
    return path.slice(path.lastIndexOf('/') + 1);
}

function warnings() {
    return warningBox([
        summary.signal && `The program was ended by signal ${summary.signal}.`,
        summary.exit_status && `The program exited with status ${summary.exit_status}.`,
        summary.flushes && `The code cache was flushed ${plural(summary.flushes, 'time')}, so ` +
            'code was translated again. tbemu -jit cache=SIZE makes it larger.',
        summary.sample_hz && data.runSamples < FEW_SAMPLES &&
            `Time shares rest on ${plural(data.runSamples, 'sample')}, so they are rough. Run ` +
            'longer, or use tbemu -sample 4000. Instruction counts are not sampled.',
    ]);
}

function headlines() {
    const hot = data.coverage && new Map(data.coverage.functions.covers).get(90);
    return el('div.figures', null,
        summary.retired !== null &&
            headline(brief(summary.retired), 'instructions retired', count(summary.retired)),
        summary.seconds !== null &&
            headline(`${count(summary.seconds, 2)} s`, 'from start to end'),
        hot ? headline(`${count(hot)} of ${count(summary.functions)}`, 'functions retire 90%')
            : headline(count(summary.functions), 'functions'),
        headline(count(summary.blocks), 'blocks translated'),
        summary.hg !== null &&
            headline(count(summary.hg, 2), 'host bytes per instruction (h/g)'));
}

function header() {
    const facts = [
        `run ${summary.run}`, summary.state, data.arch, `${summary.started} UTC`,
        plural(summary.processes, 'process', 'processes'), plural(summary.threads, 'thread'),
        summary.counted && `counted: ${summary.counted}`,
        data.scopeOptions && `only${data.scopeOptions}`,
    ];
    return el('header', null,
        el('h1', null, programName(), summary.label && el('span', null, summary.label)),
        el('p.facts', null, facts.filter(Boolean).join(' · ')),
        el('code.invocation', null, el('span', null, `tbemu ${summary.options || ''} `),
            summary.command),
        warnings(), headlines());
}

// --- Sections ---

function timeSplit() {
    if (!data.phases) {
        return panel('Where the time went', null, summary.sample_hz
            ? note('The run was too short for a time sample: try `tbemu -sample 4000`.')
            : lacks('time samples', '-d tb-stats'));
    }
    const parts = rowsOf(data.phases).filter(row => row.samples).map(row => el('span', {
        style: {'flex-grow': row.samples, 'background': `var(--phase-${row.index})`},
        title: `${row.phase}: ${percent(row.time)}`,
    }));
    const table = new TableView(data.phases);
    table.element.classList.add('phases');
    return panel('Where the time went', data.phases.command, el('div.split', null, parts),
        table.element, note(`${data.phases.title}.`));
}

function coverage() {
    const title = 'How much code matters';
    if (!data.coverage)
        return panel(title, null, lacks('execution counts', '-d tb-stats'));
    const legend = Object.entries(data.coverage).map(([name, curve]) =>
        el(`p.note.key.${name}`, null, el('b', null, name), ' ',
            curve.covers.map(([part, rank]) => `${part}% in ${count(rank)}`).join(' · ')));
    return panel(title, 'top --by function --cover 90', coveragePlot(), legend);
}

function overviewSection() {
    return el('div.pair', null, timeSplit(), coverage());
}

function functionSection() {
    const functionTable = new TableView(data.top_function, {
        columns: ['function', 'module', 'calls', 'retired', 'coverage', 'time', 'time_error', 'hg',
            'blocks'],
        bars: ['coverage', 'time'],
        rows: 15,
        filter: PLACE_FILTER,
        item: functionItem('function'),
    });
    const listed = functionRows.length;
    const which = listed < summary.functions
        ? `, for the hottest ${count(listed)} of ${count(summary.functions)}` : '';
    return [
        panel(`Share of instructions beside share of time${which}`, data.top_function.command,
            functionTable.element,
            note('A heading sorts, and a row opens to its source, guest code and host code. ' +
                'coverage, the share of instructions, is counted; time is sampled, and leaves ' +
                'out the cost of recording.')),
        data.top_module.rows.length > 1 && tablePanel(data.top_module, {
            title: 'Modules',
            columns: ['module', 'retired', 'coverage', 'time', 'time_error', 'hg', 'blocks'],
            bars: ['coverage', 'time'],
            notes: [],
        }),
    ];
}

function flameSection() {
    if (!data.flame)
        return lacks('call stacks for a flame graph', '-calls');
    return panel('Flame graph of instructions', 'export folded -o -',
        new FlameGraph().element,
        note('Callers are above what they call, and recursion is folded. A click or Enter ' +
            'widens a frame, or on one above goes back. The arrow keys move between frames.'));
}

function missSection() {
    return [
        note(`These are counted in a model: caches of \`${summary.model}\`, and a simple branch ` +
            'predictor. They are no processor\'s misses, and say nothing of cycles.'),
        Object.entries(data.misses).map(([kind, table]) => tablePanel(table, {
            title: `Functions by ${kind}: ${count(summary[kind])} in all`,
            columns: ['function', 'module', 'retired', kind],
            item: functionItem(kind),
            notes: [],
        })),
    ];
}

function memorySection() {
    if (!data.memory)
        return [note('Naming the accesses of so much code is left to:'), command('data')];
    const namesFirst = table => [...table.columns.filter(column => column.kind === 'text'),
        ...table.columns.filter(column => column.kind !== 'text')].map(column => column.name);
    const {layout, ...totals} = data.memory;
    return [
        Object.values(totals).map(table => table.rows.length > 0 && tablePanel(table, {
            title: `Reads and writes: ${table.title.toLowerCase()}`,
            columns: namesFirst(table),
            bars: ['share'],
        })),
        layout && tablePanel(layout, {rows: 30}),
    ];
}

function shareRoundedDown(part, whole) {
    return percent(Math.floor(10000 * part / whole) / 100);
}

// What was cut to keep the page small, in sentences.
function omissions() {
    const blocks = [...blocksOnPage.values()];
    const holding = rows => {
        const shares = [
            ['retired', summary.retired, 'the instructions'],
            ['samples', summary.samples_code, 'the time in generated code'],
        ].filter(([, all]) => all)
            .map(([name, all, what]) => `${shareRoundedDown(total(rows, name), all)} of ${what}`);
        return shares.length ? `, with ${shares.join(' and ')}` : '';
    };
    const part = (what, rows, all, unit) => rows.length < all &&
        `${what} ${count(rows.length)} of ${count(all)} ${unit}${holding(rows)}.`;
    const {leftOut, least} = data.flame || {};
    const unlisted = data.code.sources.filter(groups => groups === null).length;
    return [
        part('The table of functions has', functionRows, summary.functions, 'functions'),
        part('The table and the plot of blocks have', rowsOf(data.top_block), summary.blocks,
            'blocks'),
        part('Guest and host code is here for', blocks, summary.blocks, 'blocks'),
        unlisted && `The source lines of ${plural(unlisted, 'function')} had no room.`,
        !data.code.withSource && 'The text of source files was left out on request.',
        leftOut && `The flame graph lacks ${plural(leftOut, 'frame')} of under ` +
            `${plural(least, 'instruction')} each. Their callers keep their full width.`,
        data.processes.rows.length < data.runProcesses && 'The table of processes has the first ' +
            `${count(data.processes.rows.length)} of ${count(data.runProcesses)}.`,
        data.namesLeftOut && `The whole text of ${plural(data.namesLeftOut, 'long name')} had no ` +
            'room, so a filter sees only what is shown of those.',
        'Other tables stop at the -n of their commands. A very long path or line ends in “…”.',
        'A block shows its most-executed translation. `tbstats show` adds its IR and cold code.',
    ].filter(Boolean);
}

function runSection() {
    return [
        tablePanel(data.summary, {title: 'Totals'}),
        data.runProcesses > 1 && tablePanel(data.processes, {title: 'Processes'}),
        el('div.omissions', null, panel('What this page leaves out', null, omissions().map(note))),
    ];
}

function drawReport() {
    const sections = [
        data.crash && ['crash', 'Crash', () => tablePanel(data.crash)],
        ['overview', 'Overview', overviewSection],
        ['functions', 'Functions', functionSection],
        data.top_class && ['instructions', 'Instructions', instructionSection],
        ['calls', 'Calls', flameSection],
        data.vector_function && ['vectors', 'Vectors', vectorSection],
        ['translation', 'Translation', translationSection],
        data.misses && ['misses', 'Misses', missSection],
        summary.retired > 0 && ['memory', 'Memory', memorySection],
        data.pt && ['trace', data.scopeOptions ? 'Trace of the whole run' : 'Trace', traceSection],
        ['run', 'The run', runSection],
    ];
    drawPage(`${programName()} · ${summary.label || `run ${summary.run}`}`, header(), sections);
}

drawReport();
