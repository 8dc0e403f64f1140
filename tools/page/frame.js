// What every kind of page has around its sections.
/* global data, el, count, tip, notice, followAddress */
/* exported headline, warningBox, drawPage */

function headline(value, what, exact) {
    return el('div', {title: exact}, el('b', null, value), el('span', null, what));
}

// The warnings of tbstats, and then those of `more` that are not false.
function warningBox(more = []) {
    const all = [...data.warnings.map(text => text[0].toUpperCase() + text.slice(1)), ...more]
        .filter(Boolean).map(text => el('li', null, text));
    const [first, rest] = [all.slice(0, 4), all.slice(4)];
    return all.length > 0 && el('div.warnings', {role: 'note'}, el('ul', null, first),
        rest.length > 0 && el('details', null,
            el('summary', null, `${count(rest.length)} more`), el('ul', null, rest)));
}

// A section is its id, its title and a function that makes its content. A false one is skipped.
function drawPage(name, header, offered) {
    const sections = offered.filter(Boolean);
    document.title = `${name} · tcg-stats`;
    document.body.append(
        el('nav', null, el('div', null, el('b', null, 'tcg-stats'),
            sections.map(([id, title]) => el('a', {href: `#${id}`}, title))), notice),
        el('main', null, header,
            sections.map(([id, title, content]) =>
                el('section', {id}, el('h2', null, title), content())),
            el('footer', null, `Written by tbstats ${data.version}.`)),
        tip.element);
    followAddress();
}
