// The flame graph: callers above what they call, each as wide as its share of the instructions.
/* global data, readName, el, fill, count, plural, share, tip, defineKind, addressOf, visit, link,
   functionKey, functionAt */
/* exported FlameGraph */

const FRAME_HEIGHT = 20;
const THINNEST_DRAWN = 0.001; // of the graph's width
const THINNEST_NAMED = 0.02;
const CALLERS_SHOWN = 4; // above the widened frame
const MATCHES_LINKED = 3;
const MODULE_HUES = [210, 160, 265, 345, 45, 95]; // the last is shared by any others

// The nodes, each after its parent.
function flameTree({total, functions, frames}) {
    const nodes = [{number: 0, name: 'all', inclusive: total, children: [], parent: null}];
    for (const [parent, number, calls, retired, inclusive] of frames) {
        const [names, module, addr] = functions[number - 1];
        const [name, whole] = readName(names);
        const node = {name, whole, module, addr, calls, retired, inclusive, children: []};
        node.number = nodes.length;
        node.parent = nodes[parent];
        node.parent.children.push(node);
        nodes.push(node);
    }
    nodes.forEach(node => node.children.sort((a, b) => b.inclusive - a.inclusive));
    return nodes;
}

function busiestModules(nodes) {
    const sums = new Map();
    for (const {module, retired} of nodes.slice(1))
        sums.set(module, (sums.get(module) || 0) + retired);
    return [...sums.keys()].sort((a, b) => sums.get(b) - sums.get(a));
}

// The last of the frames that nearly everything passes through, such as main.
function endOfTrunk(root) {
    let node = root;
    while (node.children.length && node.children[0].inclusive >= 0.995 * root.inclusive)
        node = node.children[0];
    return node;
}

function describeFrame(node) {
    const all = `${count(node.inclusive)} instructions, ${share(node.inclusive, data.flame.total)}`;
    if (!node.parent)
        return [node.name, all];
    return [node.name, node.module, all,
        `${count(node.retired)} of them its own; ${plural(node.calls, 'call')}`];
}

// From the root down to the node.
function pathTo(node) {
    const path = [];
    for (; node; node = node.parent)
        path.push(node);
    return path.reverse();
}

// One frame is `widened` to the full width. Another, the `cursor`, is the graph's one stop for Tab,
// and the arrow keys move it. The address is "#frame=NUMBER&search=TEXT", of the widened one.
class FlameGraph {
    constructor() {
        const label = 'Highlight functions';
        this.nodes = flameTree(data.flame);
        this.modules = busiestModules(this.nodes);
        this.trunkEnd = endOfTrunk(this.nodes[0]);
        this.trunk = pathTo(this.trunkEnd);
        this.frames = el('div.frames', {
            onpointerleave: () => tip.hide(),
            onfocusout: () => tip.hide(),
            onkeydown: event => this.moveCursor(event),
        });
        this.status = el('span.status');
        this.next = el('button.next', {onclick: () => this.widenNextMatch()}, 'Next match');
        this.search = el('input', {
            'type': 'search', 'placeholder': label, 'aria-label': label,
            'oninput': () => this.searchAgain(),
            'onkeydown': event => event.key === 'Enter' && this.widenNextMatch(),
        });
        this.element = el('figure.flame', null,
            el('div.tools', null, this.search, this.next, this.status, this.legend()),
            el('div.window', {tabindex: -1}, this.frames));
        defineKind('frame', {
            single: true,
            show: (key, {search}) => /^\d+$/.test(key) && this.nodes[key] &&
                this.show(this.nodes[key], search),
            hide: () => this.show(this.trunkEnd),
        });
        this.show(this.trunkEnd);
    }

    legend() {
        const named = MODULE_HUES.length - 1;
        const names = this.modules.length > MODULE_HUES.length
            ? [...this.modules.slice(0, named), 'others'] : this.modules;
        return el('span.keys', null,
            names.map((name, i) => el('span.key', {style: {'--hue': MODULE_HUES[i]}}, name)));
    }

    widen(node, options) {
        visit(addressOf('frame', node.number, {search: this.search.value}), options);
    }

    // Gives the cursor's element.
    show(widened, search = '') {
        if (widened !== this.widened || search !== this.sought) {
            this.widened = this.cursor = widened;
            this.sought = search;
            if (this.search.value !== search)
                this.search.value = search;
            this.matches = new Set(this.matching(search));
            this.draw();
            this.drawStatus();
        }
        return this.cursorElement;
    }

    // --- Searching ---

    // The widest first.
    matching(search) {
        const sought = search.toLowerCase();
        const holds = node => [node.name, node.whole].some(it => it.toLowerCase().includes(sought));
        return this.nodes.filter(node => sought && node.parent && holds(node))
            .sort((a, b) => b.inclusive - a.inclusive);
    }

    // Unless the reader has widened a branch, goes up the trunk until every match can be drawn.
    searchAgain() {
        const forks = new Set();
        for (const match of this.matching(this.search.value)) {
            if (!this.trunk.includes(match))
                forks.add(pathTo(match).reverse().find(node => this.trunk.includes(node)));
        }
        const fork = this.trunk.find(node => forks.has(node)) || this.trunkEnd;
        this.widen(this.trunk.includes(this.widened) ? fork : this.widened, {replace: true});
    }

    // The instructions under the frames that match, each counted once.
    matched() {
        const covered = new Set();
        let sum = 0;
        for (const node of this.nodes) {
            if (covered.has(node.parent) || this.matches.has(node)) {
                sum += covered.has(node.parent) ? 0 : node.inclusive;
                covered.add(node);
            }
        }
        return sum;
    }

    widenNextMatch() {
        const matches = [...this.matches];
        if (matches.length)
            this.widen(matches[(matches.indexOf(this.widened) + 1) % matches.length]);
    }

    // It links to the code of the widened frame, if the reader chose that, and of the matches.
    drawStatus() {
        const {widened, matches, sought} = this;
        const chosen = !sought || !this.trunk.includes(widened) || matches.has(widened);
        const byFunction = new Map([...chosen ? [widened] : [], ...matches]
            .map(node => [functionKey(node), node]));
        const links = [...byFunction].filter(([, node]) => functionAt(node))
            .slice(0, MATCHES_LINKED)
            .map(([key, node]) => link(addressOf('function', key), `Open ${node.name}`));
        const hidden = matches.size - this.frames.querySelectorAll('.match').length;
        const matched = `${share(this.matched(), data.flame.total)}` +
            `${data.flame.leftOut ? ' or more' : ''} is under ` +
            `${plural(matches.size, 'match', 'matches')}` +
            `${hidden ? `, ${count(hidden)} of them outside this frame` : ''} `;
        this.next.hidden = !matches.size;
        fill(this.status, sought && matched, links);
    }

    // --- Keys ---

    // Above the widened frame, only its callers are drawn.
    moveCursor(event) {
        const {cursor} = this;
        const path = pathTo(this.widened);
        const row = path.includes(cursor) ? [cursor] : cursor.parent.children;
        const moves = {
            ArrowUp: cursor.parent,
            ArrowDown: path.find(node => node.parent === cursor) || cursor.children[0],
            ArrowLeft: row[row.indexOf(cursor) - 1],
            ArrowRight: row[row.indexOf(cursor) + 1],
        };
        if (!(event.key in moves) || event.altKey || event.metaKey)
            return;
        event.preventDefault();
        this.cursor = moves[event.key] || cursor;
        this.draw();
    }

    // --- Drawing ---

    // The module's hue, varied a little by name so that neighbours differ.
    hue(node) {
        const shade = [...node.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 9;
        const rank = Math.min(this.modules.indexOf(node.module), MODULE_HUES.length - 1);
        return MODULE_HUES[Math.max(rank, 0)] + 2 * shade - 8;
    }

    frame(node, depth, left, above) {
        const width = above ? 1 : node.inclusive / (this.widened.inclusive || 1);
        const faded = above || !node.parent || this.sought;
        const element = el(`button.${this.matches.has(node) ? 'match' : faded ? 'faded' : ''}`, {
            'style': {
                'top': `${depth * FRAME_HEIGHT}px`,
                '--left': `${100 * left}%`,
                'width': `${100 * width}%`,
                '--hue': this.hue(node),
            },
            'tabindex': node === this.cursor ? 0 : -1,
            'aria-label': node.name,
            'onpointermove': event => tip.atPointer(event, describeFrame(node)),
            'onfocus': () => element.matches(':focus-visible') &&
                tip.beside(element, describeFrame(node)),
            'onclick': () => this.widen(node),
        }, width > THINNEST_NAMED && node.name);
        if (node === this.cursor)
            this.cursorElement = element;
        return element;
    }

    // The frames above the widened one. Distant ones are folded away unless they are `wanted`.
    drawCallers(wanted) {
        const callers = pathTo(this.widened).slice(0, -1);
        const kept = callers.filter(
            (node, i) => !i || i >= callers.length - CALLERS_SHOWN || wanted.has(node));
        return kept.map((node, depth) => {
            const element = this.frame(node, depth, 0, true);
            const folded = depth + 1 < kept.length &&
                callers.indexOf(kept[depth + 1]) - callers.indexOf(node) - 1;
            if (folded)
                element.append(`, then ${plural(folded, 'caller')}`);
            return element;
        });
    }

    // [node, depth, left] for the widened frame and those under it, by depth. A thin one is left
    // out unless it is `wanted`, or leads to one that is.
    placeCallees(wanted, top) {
        const needed = new Set(wanted);
        for (const node of needed)
            needed.add(node.parent || node);
        const placed = [[this.widened, top, 0]];
        for (const [node, depth, left] of placed) {
            let next = left;
            for (const child of node.children) {
                const width = child.inclusive / this.widened.inclusive;
                if (width >= THINNEST_DRAWN || needed.has(child))
                    placed.push([child, depth + 1, next]);
                next += width;
            }
        }
        return placed;
    }

    draw() {
        const hadFocus = this.frames.contains(document.activeElement);
        const wanted = new Set([...this.matches, this.cursor]);
        const callers = this.drawCallers(wanted);
        const placed = this.placeCallees(wanted, callers.length);
        fill(this.frames, callers, placed.map(place => this.frame(...place, false)));
        this.frames.style.height = `${(placed[placed.length - 1][1] + 1) * FRAME_HEIGHT}px`;
        if (hadFocus)
            this.cursorElement.focus();
    }
}
