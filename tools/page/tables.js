// The tables that tbstats's commands print, as tables that sort, filter and open.
/* global el, fill, count, plural, percent, panel, note */
/* exported rowsOf, bar, TableView, tablePanel, recordLists */

const MEANINGS = {
    blocks: 'Blocks that start here',
    calls: 'Executions of its first instruction',
    cost: 'Bytes of hot host code, times executions',
    coverage: 'Share of the run\'s instructions. It is exact.',
    cumulative: 'Coverage of this row and all the hotter ones',
    excess: 'Cost beyond that of as many instructions of the average h/g',
    executions: 'Times that it ran',
    hg: 'Bytes of host code, less cold code, for each guest instruction',
    markers: 'Times that the trace saw it entered',
    ops: 'IR ops before optimisation',
    ops_opt: 'IR ops after optimisation',
    retired: 'Guest instructions completed',
    samples: 'Timer samples of CPU time',
    spills: 'Stores made because the allocator needed the register',
    time: 'Share of the run\'s CPU time. It is sampled.',
    time_error: 'Half the width of the 95% interval of time',
};

// Each row as an object by column name, with its place in the table as `index`.
function rowsOf(table) {
    return table.rows.map((cells, index) => Object.fromEntries(
        [['index', index], ...table.columns.map((column, i) => [column.name, cells[i]])]));
}

function cellText(value, column) {
    if (value === null)
        return '–';
    if (typeof value === 'string' || column.kind === 'id')
        return String(value);
    if (column.name === 'time_error')
        return `±${percent(value)}`;
    const sign = column.signed && value > 0 ? '+' : '';
    return sign + (column.kind === 'percent' ? percent(value) : count(value, column.decimals));
}

function bar(kind, fraction) {
    return el(`span.bar.${kind}`, {style: {'--fill': `${Math.min(100 * fraction, 100)}%`}});
}

function compare(a, b, column) {
    if (column.kind === 'text')
        return a.localeCompare(b, 'en', {numeric: true});
    return Number(a) - Number(b);
}

// Options: `columns`, the names to show; `bars`, those to draw to one scale; `rows`, how many to
// show at first; `filter`, the words in a search box; `open`, which makes what a row opens to.
class TableView {
    constructor(table, options = {}) {
        const named = name => table.columns.find(column => column.name === name);
        this.options = {bars: [], rows: 10, ...options};
        this.columns = (options.columns ? options.columns.map(named) : table.columns)
            .filter(column => column && !column.hidden);
        this.rows = rowsOf(table);
        this.longestBar =
            Math.max(...this.options.bars.flatMap(name => this.rows.map(row => row[name] || 0)));
        this.limit = this.options.rows;
        this.opened = new Map();
        this.headers = this.columns.map(column => this.header(column));
        this.body = el('tbody');
        this.footer = el('div.more');
        this.search = el('input', {
            'type': 'search', 'placeholder': options.filter, 'aria-label': options.filter,
            'oninput': () => this.draw(),
        });
        this.element = el('div.table', null,
            options.filter && this.rows.length > this.limit && this.search,
            el('div.scroll', null,
                el('table', null, el('thead', null, el('tr', null, this.headers)), this.body)),
            this.footer);
        this.draw();
    }

    header(column) {
        const barred = this.options.bars.includes(column.name) ? 'barred' : '';
        return el(`th.${column.kind}.${barred}`, {'scope': 'col', 'data-column': column.name},
            el('button', {title: MEANINGS[column.name], onclick: () => this.sort(column)},
                column.name));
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
        if (this.options.open && column.name === 'function') {
            const expanded = this.opened.has(row);
            return el('td.text', {...properties, title: text},
                el('button.opener', {'aria-expanded': expanded}, text));
        }
        if (this.options.bars.includes(column.name)) {
            return el('td.barred', properties, el('div', null, el('span', null, text),
                bar(column.name, (value || 0) / (this.longestBar || 1))));
        }
        const title = column.kind === 'text' ? text : null;
        return el(`td.${column.kind}`, {...properties, title}, text);
    }

    line(row) {
        const cells = this.columns.map(column => this.cell(row, column));
        if (!this.options.open)
            return el('tr', {'data-index': row.index}, cells);
        return [el('tr.opens', {'data-index': row.index, 'onclick': () => this.toggle(row)}, cells),
            this.opened.get(row)];
    }

    toggle(row) {
        const line = this.find(row);
        if (this.opened.has(row)) {
            this.opened.get(row).remove();
            this.opened.delete(row);
        } else {
            line.after(this.open(row));
        }
        line.querySelector('.opener').setAttribute('aria-expanded', this.opened.has(row));
    }

    open(row) {
        const inside = el('td', {colspan: this.columns.length},
            el('div.inside', null, this.options.open(row)));
        this.opened.set(row, el('tr.opened', null, inside));
        return this.opened.get(row);
    }

    find(row) {
        return this.body.querySelector(`:scope > [data-index="${row.index}"]`);
    }

    draw() {
        const sought = this.search.value.toLowerCase();
        const matches = row => this.columns.some(column => typeof row[column.name] === 'string' &&
            row[column.name].toLowerCase().includes(sought));
        const rows = sought ? this.rows.filter(matches) : this.rows;
        const shown = rows.filter((row, i) => i < this.limit || this.opened.has(row));
        const offer = (label, limit) => el('button', {onclick: () => {
            this.limit = limit;
            this.draw();
        }}, label);
        const step = 50;
        fill(this.body, shown.map(row => this.line(row)));
        fill(this.footer,
            (sought || rows.length > this.options.rows) &&
                el('span', null, `${count(shown.length)} of ${plural(rows.length, 'row')}`),
            rows.length > this.limit + step && offer(`${step} more`, this.limit + step),
            rows.length > this.limit && offer('All', Infinity),
            shown.length > this.options.rows && this.limit > this.options.rows &&
                offer('Fewer', this.options.rows));
    }

    // Opens the row that `test` accepts, if there is one, and scrolls to it.
    reveal(test) {
        const row = this.rows.find(test);
        if (!row)
            return;
        this.search.value = '';
        this.open(row);
        this.draw();
        this.find(row).scrollIntoView();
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
