// The tables that tbstats's commands print, as tables that sort, filter and open.
/* global el, fill, count, plural, percent, bar, panel, note, defineKind, addressOf, visit, leave,
   rowsOf, blocksIn, rowTest, whereElse */
/* exported PLACE_FILTER, TableView, tablePanel */

const PLACE_FILTER = 'Filter by name, address or tb:ID';

const MEANINGS = {
    blocks: 'Blocks that start here',
    calls: 'Executions of its first instruction',
    cost: 'Bytes of hot host code, times executions',
    coverage: 'Share of the run\'s instructions. It is exact.',
    cumulative: 'Coverage of this row and all the hotter ones',
    ended_by: 'Why the region grew no further',
    entries: 'Times that the region was entered at its head',
    excess: 'Cost beyond that of as many instructions of the average h/g',
    executions: 'Times that it ran',
    failed_guards: 'Indirect jumps, calls and returns that did not go where the region expects',
    fill: 'The elements that vector instructions worked on, as a share of VLMAX',
    hg: 'Bytes of host code, less cold code, for each guest instruction',
    indexed: 'Vector loads and stores with a vector of offsets',
    inlined: 'The inlined calls that it is within',
    insns_per_entry: 'Guest instructions run in the region, for each entry',
    l1d_misses: 'Lines of data that the model\'s first-level cache lacked',
    l1i_misses: 'Lines of instructions that the model\'s first-level cache lacked',
    left_out: 'Why the target is not in the region',
    ll_misses: 'Lines that the model\'s last-level cache lacked too',
    markers: 'Times that the trace saw it entered',
    masked: 'Vector loads and stores under a mask',
    mean_vl: 'Elements for each vector instruction',
    mispredicts: 'Branches and indirect jumps that the model did not predict',
    of_run: 'The function\'s change, as a share of its whole run in A',
    ops: 'IR ops before optimisation',
    ops_opt: 'IR ops after optimisation',
    registers: 'How the guest registers in host registers differ from those at the head',
    retired: 'Guest instructions completed',
    samples: 'Timer samples of CPU time',
    shape: 'The commonest SEW and LMUL, with a + if there were others',
    side_exits: 'Times that it was left other than by a call, return or indirect jump',
    spills: 'Stores made because the allocator needed the register',
    strided: 'Vector loads and stores with a stride',
    table_misses: 'Indirect jumps whose target was not in the table of jumps',
    taken: 'Share of its block\'s executions',
    time: 'Share of the run\'s CPU time. It is sampled.',
    time_error: 'Half the width of the 95% interval of time',
    vector_share: 'Share of the row\'s instructions that are vector ones, less vsets',
    vset_share: 'Share of the row\'s instructions that set vl and vtype',
    wrong_returns: 'Returns that did not go back to their call',
};

function cellText(value, column) {
    if (value === null)
        return '–';
    if (typeof value === 'string' || column.kind === 'id')
        return String(value);
    if (column.name === 'time_error')
        return `±${percent(value)}`;
    const sign = column.signed && value > 0 ? '+' : '';
    const decimals = column.decimals || (Number.isInteger(value) ? 0 : 3); // as hg among counts
    return sign + (column.kind === 'percent' ? percent(value) : count(value, decimals));
}

function compare(a, b, column) {
    if (column.kind === 'text')
        return a.localeCompare(b, 'en', {numeric: true});
    return Number(a) - Number(b);
}

// Options: `columns`, the names to show; `bars`, those to draw to one scale; `rows`, how many to
// show at first; `filter`, the words in a search box; and `item`, for rows that open.
//
// An `item` has the `kind` and `key(row)` of a row's address, and `open(row, go)`, which makes what
// the row opens to. That is either elements, or {content, show(details)} if the address has
// details; `go(details)` then visits the row's address with others.
class TableView {
    constructor(table, options = {}) {
        const named = name => table.columns.find(column => column.name === name);
        this.options = {bars: [], rows: 10, ...options};
        this.item = options.item;
        this.columns = (options.columns ? options.columns.map(named) : table.columns)
            .filter(column => column && !column.hidden);
        this.title = this.item && (this.columns.find(column => column.name === 'function') ||
            this.columns.find(column => column.kind === 'text'));
        this.rows = rowsOf(table);
        this.longestBar = Math.max(
            ...this.options.bars.flatMap(name => this.rows.map(row => Math.abs(row[name]))));
        this.limit = this.options.rows;
        this.lines = new Map(); // by row, its element
        this.opened = new Map(); // by row, {element, show}
        this.headers = this.columns.map(column => this.header(column));
        this.body = el('tbody');
        this.footer = el('div.more');
        this.search = el('input', {
            'type': 'search', 'placeholder': options.filter, 'aria-label': options.filter,
            'oninput': () => this.draw(),
        });
        const stacks = this.title && this.rows.every(row => blocksIn(row).length < 2);
        this.element = el('div.table', null,
            options.filter && this.rows.length > this.limit && this.search,
            el('div.scroll', null,
                el(stacks ? 'table.stacks' : 'table',
                    {style: {'--figures': this.columns.length - 1}},
                    el('thead', null, el('tr', null, this.headers)), this.body)),
            this.footer);
        if (this.item)
            this.defineItems();
        this.draw();
    }

    // Its name may break after an underscore.
    header(column) {
        const barred = this.options.bars.includes(column.name)
            ? `barred.${column.signed ? 'signed' : ''}` : '';
        const words = column.name.match(/[^_]+_?/g).map(word => [word, el('wbr')]);
        return el(`th.${column.kind}.${barred}.${column === this.title ? 'title' : ''}`,
            {'scope': 'col', 'data-column': column.name},
            el('button', {title: MEANINGS[column.name], onclick: () => this.sort(column)}, words));
    }

    // The first click puts text in order, and the largest number first. Nulls always come last.
    sort(column) {
        const header = this.headers[this.columns.indexOf(column)];
        const before = header.getAttribute('aria-sort');
        const rising = before ? before === 'descending' : !/number|percent/.test(column.kind);
        this.headers.forEach(each => each.removeAttribute('aria-sort'));
        header.setAttribute('aria-sort', rising ? 'ascending' : 'descending');
        this.rows.sort((first, second) => {
            const [a, b] = [first[column.name], second[column.name]];
            const order = a === null || b === null
                ? (a === null) - (b === null) : compare(a, b, column) * (rising ? 1 : -1);
            return order || first.index - second.index;
        });
        this.draw();
    }

    cell(row, column) {
        const value = row[column.name];
        const text = cellText(value, column);
        const properties = {'data-column': column.name};
        if (column === this.title) {
            return el('td.text.title', {...properties, title: row.whole[column.name]},
                el('button.opener', {'aria-expanded': false}, text));
        }
        if (this.options.bars.includes(column.name)) {
            const change = value > 0 ? 'rise' : 'fall';
            return el(`td.barred.${column.signed ? 'signed' : ''}`, properties,
                el('div', null, el('span', null, text), bar(column.signed ? change : column.name,
                    Math.abs(value) / (this.longestBar || 1))));
        }
        return el(`td.${column.kind}`, {...properties, title: row.whole[column.name]}, text);
    }

    line(row) {
        if (!this.lines.has(row)) {
            this.lines.set(row, el(this.item ? 'tr.opens' : 'tr',
                {'data-index': row.index, 'onclick': this.item && (() => this.toggle(row))},
                this.columns.map(column => this.cell(row, column))));
        }
        return this.lines.get(row);
    }

    // Those that the filter keeps: first any at the place that it names, then any with its text.
    matching() {
        const text = this.search.value.trim();
        if (!text)
            return this.rows;
        const holds = value => typeof value === 'string' &&
            value.toLowerCase().includes(text.toLowerCase());
        const mentions = row => Object.values(row.whole).some(holds) ||
            this.columns.some(column => column.kind === 'text' && holds(row[column.name])) ||
            /^0x/i.test(text) && holds(row.addr);
        return [...new Set([...this.rows.filter(rowTest(text)), ...this.rows.filter(mentions)])];
    }

    draw() {
        const sought = this.search.value.trim();
        const rows = this.matching();
        const shown = rows.filter((row, i) => i < this.limit || this.opened.has(row));
        const offer = (label, limit) => el('button', {onclick: () => this.setLimit(limit)}, label);
        const step = 50;
        fill(this.body, shown.map(
            row => [this.line(row), this.opened.has(row) && this.opened.get(row).element]));
        fill(this.footer,
            (sought || rows.length > this.options.rows) &&
                el('span', null, `${count(shown.length)} of ${plural(rows.length, 'row')}`),
            sought && !rows.length && whereElse(sought),
            rows.length > this.limit + step && offer(`${step} more`, this.limit + step),
            rows.length > this.limit && offer('All', Infinity),
            shown.length > this.options.rows && this.limit > this.options.rows &&
                offer('Fewer', this.options.rows));
    }

    // The button that asked for this is drawn again, so the focus goes on to the first new row, or
    // else to the first of the buttons.
    setLimit(limit) {
        const firstNew = limit > this.limit && this.matching()[this.limit];
        this.limit = limit;
        this.draw();
        const next = firstNew && this.item && this.opener(firstNew);
        (next || this.footer.querySelector('button')).focus({preventScroll: Boolean(firstNew)});
    }

    // --- Rows that open ---

    defineItems() {
        const rowAt = key => this.rows.find(row => String(this.item.key(row)) === key);
        defineKind(this.item.kind, {
            show: (key, details) => rowAt(key) && this.open(rowAt(key), details),
            hide: key => this.close(rowAt(key)),
            advice: key => whereElse(/^\d+$/.test(key) ? `tb:${key}` : key),
        });
    }

    addressOf(row, details) {
        return addressOf(this.item.kind, this.item.key(row), details);
    }

    opener(row) {
        return this.line(row).querySelector('.opener');
    }

    toggle(row) {
        if (this.opened.has(row))
            leave(this.addressOf(row), this.element);
        else
            visit(this.addressOf(row));
    }

    makeInside(row) {
        const made = this.item.open(row, details => visit(this.addressOf(row, details)));
        const names = Object.values(row.whole).map(name => el('code.whole', {tabindex: 0}, name));
        const element = el('tr.opened', null, el('td', {colspan: this.columns.length},
            el('div.inside', null, names, made.content || made)));
        return {element, show: made.show};
    }

    // Gives the row's button. A filter that hides the row is cleared.
    open(row, details) {
        if (!this.opened.has(row)) {
            this.opened.set(row, this.makeInside(row));
            this.line(row).after(this.opened.get(row).element);
            this.opener(row).setAttribute('aria-expanded', true);
        }
        if (!this.line(row).parentNode) {
            if (!this.matching().includes(row))
                this.search.value = '';
            this.draw();
        }
        const {show} = this.opened.get(row);
        if (show)
            show(details);
        return this.opener(row);
    }

    close(row) {
        if (!this.opened.has(row))
            return;
        this.opened.get(row).element.remove();
        this.opened.delete(row);
        this.opener(row).setAttribute('aria-expanded', false);
    }
}

// A list of names and values for each section of a record.
function recordLists(table) {
    const sections = [];
    table.columns.forEach((column, i) => {
        if (column.section || !i)
            sections.push({title: column.section, fields: []});
        if (!column.hidden) {
            sections[sections.length - 1].fields.push(el('div', null,
                el('dt', {title: MEANINGS[column.name]}, column.name),
                el('dd', null, cellText(table.rows[0][i], column))));
        }
    });
    return el('div.record', null, sections.filter(each => each.fields.length).map(each =>
        el('div', null, each.title && el('h4', null, each.title), el('dl', null, each.fields))));
}

// A table under its own title, or another, with its command and its notes.
function tablePanel(table, options = {}) {
    return panel(options.title || table.title, table.command,
        table.record ? recordLists(table) : new TableView(table, options).element,
        (options.notes || table.notes).map(note));
}
