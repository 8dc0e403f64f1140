// The report: its sections, in order.
/* global data, el, count, plural, brief, percent, command, panel, note, tip, rowsOf,
   TableView, tablePanel, blocksOnPage, blockView, functionView, coveragePlot, scatterPlot,
   FlameGraph */

const [summary] = rowsOf(data.summary);
const FEW_SAMPLES = 100;

const functionTable = new TableView(data.top_function, {
    columns: ['function', 'module', 'calls', 'retired', 'coverage', 'time', 'time_error', 'hg',
        'blocks'],
    bars: ['coverage', 'time'],
    rows: 15,
    filter: 'Filter functions',
    open: functionView,
});

const blockTable = new TableView(data.top_block, {
    columns: ['function', 'block', 'executions', 'coverage', 'time', 'guest_insns', 'ops',
        'ops_opt', 'host_bytes', 'hg', 'spills'],
    bars: ['coverage', 'time'],
    filter: 'Filter blocks',
    open: row => blockView(row.block),
});

function total(rows, column) {
    return rows.reduce((sum, row) => sum + row[column], 0);
}

function lacks(what, flag) {
    return note(`This run has no ${what}: record it with \`tbemu ${flag}\`.`);
}

// --- What ran ---

function programName() {
    const [first] = rowsOf(data.processes);
    const path = first ? first.program : summary.command;
    return path.slice(path.lastIndexOf('/') + 1);
}

function warnings() {
    const all = [
        ...data.warnings.map(text => text[0].toUpperCase() + text.slice(1)),
        summary.signal && `The program was ended by signal ${summary.signal}.`,
        summary.exit_status && `The program exited with status ${summary.exit_status}.`,
        summary.flushes && `The code cache was flushed ${plural(summary.flushes, 'time')}, so ` +
            'code was translated again. tbemu -jit cache=SIZE makes it larger.',
        summary.sample_hz && data.runSamples < FEW_SAMPLES &&
            `Time shares rest on ${plural(data.runSamples, 'sample')}, so they are rough. Run ` +
            'longer, or use tbemu -sample 4000. Instruction counts are not sampled.',
    ].filter(Boolean).map(text => el('li', null, text));
    const [first, rest] = [all.slice(0, 4), all.slice(4)];
    return all.length > 0 && el('div.warnings', {role: 'note'}, el('ul', null, first),
        rest.length > 0 && el('details', null,
            el('summary', null, `${count(rest.length)} more`), el('ul', null, rest)));
}

function headlines() {
    const figure = (value, what, exact) =>
        el('div', {title: exact}, el('b', null, value), el('span', null, what));
    const hot = data.coverage && new Map(data.coverage.functions.covers).get(90);
    return el('div.figures', null,
        summary.retired !== null &&
            figure(brief(summary.retired), 'instructions retired', count(summary.retired)),
        summary.seconds !== null && figure(`${count(summary.seconds, 2)} s`, 'from start to end'),
        hot ? figure(`${count(hot)} of ${count(summary.functions)}`, 'functions retire 90%')
            : figure(count(summary.functions), 'functions'),
        figure(count(summary.blocks), 'blocks translated'),
        summary.hg !== null && figure(count(summary.hg, 2), 'host bytes per instruction (h/g)'));
}

function header() {
    const facts = [
        `run ${summary.run}`, summary.state, data.arch, `${summary.started} UTC`,
        plural(summary.processes, 'process', 'processes'), plural(summary.threads, 'thread'),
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
    const probes = [data.flame && 'calls', data.pt && 'the trace'].filter(Boolean).join(' and ');
    const listed = functionTable.rows.length;
    const which = listed < summary.functions
        ? `, for the hottest ${count(listed)} of ${count(summary.functions)}` : '';
    return [
        panel(`Share of instructions beside share of time${which}`, data.top_function.command,
            functionTable.element,
            note('A heading sorts, and a row opens to its source, guest code and host code. ' +
                'coverage, the share of instructions, is counted; time is sampled' +
                `${probes ? `, and includes the cost of recording ${probes}` : ''}.`)),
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
    const opener = (module, addr) => {
        const test = row => row.module === module && row.addr === addr;
        return functionTable.rows.some(test) && (() => functionTable.reveal(test));
    };
    return panel('Flame graph of instructions', 'export folded -o -',
        new FlameGraph(opener).element,
        note('Callers are above what they call, and recursion is folded. A click on a frame ' +
            'widens it; a click on one above goes back.'));
}

function translationPlot() {
    const rows = blockTable.rows.filter(row => row.retired && row.hg !== null);
    if (!rows.length) {
        return summary.retired === null ? lacks('execution counts', '-d tb-stats')
            : lacks('translation statistics', '-d tb-stats');
    }
    const points = rows.map(row => ({
        x: row.retired,
        y: Math.max(row.hg, 1),
        weight: row.samples || 0,
        open: () => blockTable.reveal(each => each === row),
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
            'and large. Orange ones were sampled, and grow with their time. A click opens one. ' +
            'An h/g under 1 is drawn at 1.'));
}

function translationSection() {
    return [
        translationPlot(),
        panel('Blocks', data.top_block.command, blockTable.element),
        data.jit_opcode && tablePanel(data.jit_opcode, {
            title: 'Host code by guest opcode',
            bars: ['share'],
            notes: ['cost is bytes of hot host code times executions. Code that enters or leaves ' +
                'a block has rows of its own, in brackets.'],
        }),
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

function tracePlot() {
    const rows = rowsOf(data.pt.blocks).filter(row => row.ns_per_exec && row.host_bytes);
    const points = rows.map(row => ({
        x: row.host_bytes,
        y: row.ns_per_exec,
        weight: row.time_ns,
        describe: () => [row.function, `tb:${row.block} · ${plural(row.host_bytes, 'host byte')}`,
            `${count(row.ns_per_exec, 2)} ns an execution`, `${percent(row.time)} of time`],
    }));
    return points.length > 1 && panel('Time per execution against size', data.pt.blocks.command,
        scatterPlot(points, {
            xTitle: 'host bytes',
            yTitle: 'nanoseconds for each execution',
        }), note('The blocks with enough ticks to be timed. A circle grows with its time.'));
}

function traceSection() {
    const {trace, gaps, time, correlation, slow, blocks, functions, ...others} = data.pt;
    const minor = ['addr', 'ticks', 'time_ns', summary.modules === 1 && 'module'];
    const show = (table, hidden = []) => table.rows.length > 0 && tablePanel(table, {
        columns: table.columns.map(column => column.name)
            .filter(name => !minor.includes(name) && !hidden.includes(name)),
        bars: ['time'],
    });
    return [
        tablePanel(trace), show(gaps),
        el('div.pair', null, tablePanel(time), tablePanel(correlation)),
        tracePlot(), show(slow), show(blocks, ['module', 'executions', 'ops']), show(functions),
        el('details', null, el('summary', null, 'Sequences, indirect jumps, threads and cpus'),
            Object.values(others).map(table => show(table))),
    ];
}

function shareRoundedDown(part, whole) {
    return percent(Math.floor(10000 * part / whole) / 100);
}

// What was cut to keep the page small, in sentences.
function omissions() {
    const functions = functionTable.rows;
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
        part('The table of functions has', functions, summary.functions, 'functions'),
        part('The table and the plot of blocks have', blockTable.rows, summary.blocks, 'blocks'),
        part('Guest and host code is here for', blocks, summary.blocks, 'blocks'),
        unlisted && `The source lines of ${plural(unlisted, 'function')} had no room.`,
        !data.code.withSource && 'The text of source files was left out on request.',
        leftOut && `The flame graph lacks ${plural(leftOut, 'frame')} of under ` +
            `${plural(least, 'instruction')} each. Their callers keep their full width.`,
        data.processes.rows.length < data.runProcesses && 'The table of processes has the first ' +
            `${count(data.processes.rows.length)} of ${count(data.runProcesses)}.`,
        'Other tables stop at the -n of their commands. A very long name or line ends in “…”.',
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
        ['overview', 'Overview', overviewSection],
        ['functions', 'Functions', functionSection],
        ['calls', 'Calls', flameSection],
        ['translation', 'Translation', translationSection],
        summary.retired > 0 && ['memory', 'Memory', memorySection],
        data.pt && ['trace', data.scopeOptions ? 'Trace of the whole run' : 'Trace', traceSection],
        ['run', 'The run', runSection],
    ].filter(Boolean);
    document.title = `${programName()} · ${summary.label || `run ${summary.run}`} · tcg-stats`;
    document.body.append(
        el('nav', null, el('div', null, el('b', null, 'tcg-stats'),
            sections.map(([id, title]) => el('a', {href: `#${id}`}, title)))),
        el('main', null, header(),
            sections.map(([id, title, content]) =>
                el('section', {id}, el('h2', null, title), content())),
            el('footer', null, `Written by tbstats ${data.version}.`)),
        tip.element);
    addEventListener('scroll', () => tip.hide());
}

drawReport();
