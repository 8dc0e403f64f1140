// The page's address, and the browser's history.
//
// An item is something that opens, such as a function. Its address is "#KIND=KEY", and then any
// details of how it is shown, as in "#function=demo:0x1076c&block=35". The URL has the address of
// the item opened last, and each entry of the history has those of all that were open. A control
// opens an item only by visiting its address, so links, Back and reloading all do as it does.
//
// A TableView whose rows open defines their kind itself. Anything else calls defineKind.
/* global el, fill */
/* exported defineKind, addressOf, visit, follow, leave, link, notice, followAddress */

const kinds = new Map();
const focusOnLeaving = new Map(); // by address
const notice = el('div.notice', {role: 'status'});
let openItems = []; // their addresses

// `show(key, details)` opens an item, or changes one that is open, and gives the element that
// stands for it, or nothing if the page lacks it. `hide(key)` closes it. Optional: `advice(key)`
// says where else to look, and `single` says that one item of the kind replaces another.
function defineKind(kind, handlers) {
    kinds.set(kind, handlers);
}

function addressOf(kind, key, details = {}) {
    const pairs = [[kind, key], ...Object.entries(details).filter(([, value]) => value)];
    return `#${new URLSearchParams(pairs)}`.replace(/%3A/g, ':');
}

// Nothing for the address of a section.
function itemAt(address) {
    const [[kind, key] = [], ...details] = new URLSearchParams(address.slice(1));
    return key ? {kind, key, details: Object.fromEntries(details)} : null;
}

function sameItem(first, second) {
    const [a, b] = [itemAt(first), itemAt(second)];
    return a && b && a.kind === b.kind && (a.key === b.key || kinds.get(a.kind).single);
}

function isKnown(address) {
    return itemAt(address) && kinds.has(itemAt(address).kind);
}

function openItemsWith(address) {
    return [...openItems.filter(each => !sameItem(each, address)), address].filter(isKnown);
}

function showItem(address) {
    const {kind, key, details} = itemAt(address);
    const element = kinds.has(kind) && kinds.get(kind).show(key, details);
    const folded = element && element.closest('details');
    if (folded)
        folded.open = true;
    return element;
}

// Makes `wanted` the open items. Gives the element of the one that the URL names, if it names one.
function showOnly(wanted) {
    for (const address of openItems.filter(each => !wanted.some(other => sameItem(each, other))))
        kinds.get(itemAt(address).kind).hide(itemAt(address).key);
    wanted.filter(each => !openItems.includes(each)).forEach(showItem);
    openItems = wanted;

    const item = itemAt(location.hash);
    const element = item && showItem(location.hash);
    const advice = item && kinds.has(item.kind) && kinds.get(item.kind).advice;
    fill(notice, item && !element &&
        [`No table here has the ${item.kind} ${item.key}. `, advice && advice(item.key)]);
    return element;
}

function arriveAt(element) {
    if (element) {
        (element.closest('figure') || element).scrollIntoView();
        element.focus();
    }
}

function record(items, address, replace) {
    focusOnLeaving.set(location.hash, document.activeElement);
    if (replace || address === location.hash)
        history.replaceState(items, '', address);
    else
        history.pushState(items, '', address);
    return showOnly(items);
}

// Opens an item where it is. With `replace`, Back does not undo that.
function visit(address, {replace = false} = {}) {
    return record(openItemsWith(address), address, replace);
}

// Closes an item. The URL then names the section that `element` is in.
function leave(address, element) {
    record(openItems.filter(each => !sameItem(each, address)), `#${element.closest('section').id}`);
}

// Opens an item and goes to it.
function follow(address) {
    arriveAt(visit(address));
}

function link(address, ...children) {
    const onclick = event => {
        if (event.ctrlKey || event.metaKey || event.shiftKey)
            return;
        event.preventDefault();
        follow(address);
    };
    return el('a', {href: address, onclick}, children);
}

// An entry of the history has no items yet if its address was typed, or is a section's.
function showEntry() {
    const items = history.state ? history.state.filter(isKnown) : openItemsWith(location.hash);
    history.replaceState(items, '');
    return showOnly(items);
}

// To be called once the page is drawn. The browser moves the scroll and the focus itself after a
// load or a step through the history, so ours waits for the next frame.
function followAddress() {
    const first = showEntry();
    addEventListener('load', () => requestAnimationFrame(() => arriveAt(first)));
    addEventListener('popstate', ({state}) => {
        const element = showEntry();
        const before = focusOnLeaving.get(location.hash);
        const focus = before && before.offsetParent ? before : element;
        requestAnimationFrame(
            () => (state ? focus && focus.focus({preventScroll: true}) : arriveAt(element)));
    });
}
