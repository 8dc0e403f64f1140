// What the other scripts share: the data, the making of elements, and the wording of numbers.
// Text reaches the page only as text nodes and attribute values, so no name can become markup.
/* exported data, summary, readName, rowsOf, el, svg, fill, count, plural, brief, percent, share,
   bar, command, panel, note, lacks */
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

// Gives [the name to show, the whole name]. The data has a long name in parts.
function readName(value) {
    if (!Array.isArray(value))
        return [value, value];
    const [shown, number, offset] = value;
    return [shown, number ? data.names[number] + offset : shown];
}

// Each row as an object by column name. `index` is its place in the table, and `whole` has, by
// column, the whole of each name that was shortened.
function rowsOf(table) {
    return table.rows.map((cells, index) => {
        const row = {index, whole: {}};
        table.columns.forEach(({name}, i) => {
            const [shown, whole] = readName(cells[i]);
            row[name] = shown;
            if (whole !== shown)
                row.whole[name] = whole;
        });
        return row;
    });
}

const [summary] = data.summary ? rowsOf(data.summary) : []; // a comparison has none

// Children are elements, strings or arrays of them. One that is null or false is skipped.
function fill(element, ...children) {
    const kept = child => child !== null && child !== undefined && child !== false;
    element.replaceChildren(...children.flat(Infinity).filter(kept));
    return element;
}

function build(element, classes, properties, children) {
    element.classList.add(...classes.filter(Boolean));
    for (const [name, value] of Object.entries(properties || {})) {
        if (name.startsWith('on'))
            element.addEventListener(name.slice(2), value);
        else if (name === 'style')
            Object.entries(value).forEach(pair => element.style.setProperty(...pair));
        else if (value !== null && value !== undefined)
            element.setAttribute(name, value);
    }
    return fill(element, children);
}

// `selector` is a tag and its classes, as in "td.number".
function el(selector, properties, ...children) {
    const [tag, ...classes] = selector.split('.');
    return build(document.createElement(tag), classes, properties, children);
}

function svg(selector, properties, ...children) {
    const [tag, ...classes] = selector.split('.');
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    return build(element, classes, properties, children);
}

function count(number, decimals = 0) {
    const [whole, fraction] = number.toFixed(decimals).split('.');
    return whole.replace(/\B(?=(\d{3})+$)/g, ',') + (fraction ? `.${fraction}` : '');
}

function plural(number, one, many = `${one}s`) {
    return `${count(number)} ${number === 1 ? one : many}`;
}

// 1234567 gives "1.23 M".
function brief(number) {
    const units = [[1e12, 'T'], [1e9, 'G'], [1e6, 'M'], [1e3, 'k']];
    const rounded = Number(number.toPrecision(3));
    const [size, unit] = units.find(each => rounded >= each[0]) || [1];
    return unit ? `${rounded / size} ${unit}` : String(rounded);
}

function percent(value) {
    return `${value.toFixed(2)}%`;
}

function share(part, whole) {
    return percent(whole ? 100 * part / whole : 0);
}

function bar(kind, fraction) {
    return el(`span.bar.${kind}`, {style: {'--fill': `${Math.min(100 * fraction, 100)}%`}});
}

// The command line that prints the same figures. A click selects it, for copying.
function command(words) {
    const wholeRun = /^(runs|pt)\b/.test(words);
    const line = `tbstats ${words}${data.runOptions}${wholeRun ? '' : data.scopeOptions}`;
    return el('code.command', {title: 'The command that prints these figures'}, line);
}

function panel(title, words, ...children) {
    return el('div.panel', null,
        el('div.heading', null, el('h3', null, title), words && command(words)), children);
}

// In `text`, what lies between backquotes is code.
function note(text) {
    const parts = text.split('`').map((part, i) => (i % 2 ? el('code', null, part) : part));
    return el('p.note', null, parts);
}

function lacks(what, flag) {
    return note(`This run has no ${what}: record it with \`tbemu ${flag}\`.`);
}
