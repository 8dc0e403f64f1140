// The flame graph: callers above what they call, each as wide as its share of the instructions.
/* global data, el, fill, count, plural, share, tip */
/* exported FlameGraph */

const FRAME_HEIGHT = 20;
const THINNEST_DRAWN = 0.001; // of the graph's width
const THINNEST_NAMED = 0.02;
const CALLERS_SHOWN = 4; // above the widened frame
const MODULE_HUES = [210, 160, 265, 345, 45, 95]; // the last is shared by any others

// The nodes, each after its parent.
function flameTree({total, functions, frames}) {
    const nodes = [{name: 'all', inclusive: total, children: [], parent: null}];
    for (const [parent, number, calls, retired, inclusive] of frames) {
        const [name, module, addr] = functions[number - 1];
        const node = {name, module, addr, calls, retired, inclusive, children: []};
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

// `opener` is given a function's module and address, and gives what shows its code, or false.
class FlameGraph {
    constructor(opener) {
        const label = 'Highlight functions';
        this.opener = opener;
        this.nodes = flameTree(data.flame);
        this.modules = busiestModules(this.nodes);
        this.frames = el('div.frames', {onpointerleave: () => tip.hide()});
        this.status = el('span.status');
        this.search = el('input', {
            'type': 'search', 'placeholder': label, 'aria-label': label,
            'oninput': () => this.draw(this.focus),
        });
        this.element = el('div.flame', null,
            el('div.tools', null, this.search, this.status, this.legend()),
            el('div.window', null, this.frames));
        this.draw(endOfTrunk(this.nodes[0]));
    }

    legend() {
        const named = MODULE_HUES.length - 1;
        const names = this.modules.length > MODULE_HUES.length
            ? [...this.modules.slice(0, named), 'others'] : this.modules;
        return el('span.keys', null,
            names.map((name, i) => el('span.key', {style: {'--hue': MODULE_HUES[i]}}, name)));
    }

    matches(node) {
        const sought = this.search.value.toLowerCase();
        return sought !== '' && node.parent !== null && node.name.toLowerCase().includes(sought);
    }

    // The instructions under the frames that match, each counted once.
    matched() {
        const covered = new Set();
        let sum = 0;
        for (const node of this.nodes) {
            if (covered.has(node.parent) || this.matches(node)) {
                sum += covered.has(node.parent) ? 0 : node.inclusive;
                covered.add(node);
            }
        }
        return sum;
    }

    // The module's hue, varied a little by name so that neighbours differ.
    hue(node) {
        const shade = [...node.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 9;
        const rank = Math.min(this.modules.indexOf(node.module), MODULE_HUES.length - 1);
        return MODULE_HUES[Math.max(rank, 0)] + 2 * shade - 8;
    }

    frame(node, depth, left, above) {
        const width = above ? 1 : node.inclusive / (this.focus.inclusive || 1);
        const faded = above || !node.parent || this.search.value;
        return el(`button.${this.matches(node) ? 'match' : faded ? 'faded' : ''}`, {
            style: {
                'top': `${depth * FRAME_HEIGHT}px`,
                'left': `${100 * left}%`,
                'width': `${100 * width}%`,
                '--hue': this.hue(node),
            },
            tabindex: width > THINNEST_NAMED ? null : -1,
            onpointermove: event => tip.show(event, ...describeFrame(node)),
            onclick: () => this.draw(node),
        }, width > THINNEST_NAMED && node.name);
    }

    // With `focus` at the full width.
    draw(focus) {
        this.focus = focus;
        const path = [];
        for (let node = focus.parent; node; node = node.parent)
            path.unshift(node);
        const skipped = path.splice(1, Math.max(path.length - 1 - CALLERS_SHOWN, 0)).length;
        const placed = [[focus, path.length, 0]];
        for (const [node, depth, left] of placed) {
            let next = left;
            for (const child of node.children) {
                const width = child.inclusive / focus.inclusive;
                if (width >= THINNEST_DRAWN)
                    placed.push([child, depth + 1, next]);
                next += width;
            }
        }
        fill(this.frames, path.map((node, depth) => this.frame(node, depth, 0, true)),
            placed.map(place => this.frame(...place, false)));
        if (skipped)
            this.frames.firstChild.append(`, then ${plural(skipped, 'caller')}`);
        this.frames.style.height = `${(placed[placed.length - 1][1] + 1) * FRAME_HEIGHT}px`;

        const open = focus.parent && this.opener(focus.module, focus.addr);
        const matched = `${share(this.matched(), data.flame.total)}` +
            `${data.flame.leftOut ? ' or more' : ''} is under a match `;
        fill(this.status, this.search.value && matched,
            open && el('button', {onclick: open}, 'Open its code'));
    }
}
