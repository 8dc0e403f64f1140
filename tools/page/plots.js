// The coverage curve, and the scatter plots.
/* global data, el, svg, fill, count, plural, brief, share, tip, follow */
/* exported PLOT_HINT, coveragePlot, scatterPlot */

const PLOT_HINT = 'A click opens a point; so does Enter, and the arrow keys move between them.';

// A scale takes a value to a fraction of its axis, and has the values of its ticks.
function logScale(values) {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const multiples = most / least > 1000 ? [1] : [1, 2, 5];
    const rounds = Array.from({length: 30}, (_, i) => 10 ** (i - 9))
        .flatMap(power => multiples.map(each => each * power));
    const low = rounds.filter(each => each <= least).pop();
    const high = Math.max(most * 1.15, low * 10);
    return {
        ticks: rounds.filter(each => each >= low && each <= high),
        label: brief,
        at: value => Math.log(value / low) / Math.log(high / low),
    };
}

const PERCENT_SCALE = {
    ticks: [0, 25, 50, 75, 100], label: value => `${value}%`, at: value => value / 100,
};

// The axis along which each key moves, and how far.
const PLOT_KEYS = {
    ArrowLeft: ['x', -1], ArrowRight: ['x', 1], ArrowDown: ['y', -1], ArrowUp: ['y', 1],
    Home: ['x', -Infinity], End: ['x', Infinity],
};

// Makes a figure one stop for Tab, within which keys move from point to point. Gives a function to
// call when the points' marks have been drawn again.
function navigable(figure, points) {
    let current = points[0];
    const moveTo = point => {
        current.mark.classList.remove('current');
        current = point;
        point.mark.classList.add('current');
        if (figure.matches(':focus-visible'))
            tip.beside(point.mark, point.describe());
    };
    figure.addEventListener('focus', () => moveTo(current));
    figure.addEventListener('blur', () => tip.hide());
    figure.addEventListener('keydown', event => {
        if (event.key === 'Enter' && current.address)
            follow(current.address);
        else if (PLOT_KEYS[event.key] && !event.altKey && !event.metaKey) {
            const [axis, step] = PLOT_KEYS[event.key];
            figure.scrollIntoView({block: 'nearest'});
            const order = [...points].sort((a, b) => a[axis] - b[axis]);
            moveTo(order[Math.max(Math.min(order.indexOf(current) + step, order.length - 1), 0)]);
        } else
            return;
        event.preventDefault();
    });
    return () => moveTo(current);
}

// A point has x and y; `describe`, which gives its tooltip; the `classes` and `radius` of its
// mark; and perhaps the `address` of what it opens.
function drawPoint(point, px, py) {
    point.mark = svg(`circle.${point.classes}.${point.address ? 'opens' : ''}`, {
        cx: px(point.x), cy: py(point.y), r: point.radius,
        onclick: point.address && (() => follow(point.address)),
        onpointermove: event => tip.atPointer(event, point.describe()),
        onpointerleave: () => tip.hide(),
    });
    return point.mark;
}

// A figure with its axes and points, which is drawn again when its width changes. `lines` is given
// the functions that take values to pixels, and gives what else to draw.
function chart({x, y, xTitle, yTitle, height, points, lines}) {
    const figure = el('figure.chart', {
        'style': {height: `${height}px`}, 'tabindex': 0, 'role': 'application',
        'aria-label': `${yTitle}, against ${xTitle}. The arrow keys move between points.`,
    });
    const redrawn = navigable(figure, points);
    const [left, top, bottom] = [46, 26, height - 42];
    new ResizeObserver(() => {
        const right = figure.clientWidth - 16;
        const px = value => left + x.at(value) * (right - left);
        const py = value => bottom - y.at(value) * (bottom - top);
        fill(figure, svg('svg', {'aria-hidden': true},
            x.ticks.map(tick => [
                svg('line.grid', {x1: px(tick), x2: px(tick), y1: top, y2: bottom}),
                svg('text.middle', {x: px(tick), y: bottom + 17}, x.label(tick))]),
            y.ticks.map(tick => [
                svg('line.grid', {x1: left, x2: right, y1: py(tick), y2: py(tick)}),
                svg('text.end', {x: left - 8, y: py(tick) + 4}, y.label(tick))]),
            svg('text.end', {x: right, y: height - 5}, xTitle),
            svg('text', {x: 0, y: 12}, yTitle),
            lines(px, py), points.map(point => drawPoint(point, px, py))));
        redrawn();
    }).observe(figure);
    return figure;
}

function coveragePlot() {
    const curves = Object.entries(data.coverage);
    const last = curve => curve.points[curve.points.length - 1];
    const total = last(data.coverage.blocks)[1];
    const pointsOf = ([name, {points, covers}]) => points.map(([rank, sum]) => ({
        x: rank,
        y: 100 * sum / total,
        classes: `${name}.${covers.some(each => each[1] === rank) ? 'landmark' : 'unmarked'}`,
        radius: 4,
        describe: () => [`The hottest ${plural(rank, name.slice(0, -1))}`,
            `${share(sum, total)} of the instructions`],
    }));
    return chart({
        x: logScale([1, ...curves.map(([, curve]) => last(curve)[0])]),
        y: PERCENT_SCALE,
        xTitle: 'how many, the hottest first',
        yTitle: 'share of instructions',
        height: 220,
        points: curves.flatMap(pointsOf),
        lines: (px, py) => curves.map(curve => svg(`polyline.${curve[0]}`,
            {points: pointsOf(curve).map(point => [px(point.x), py(point.y)]).join(' ')})),
    });
}

// A point has x, y, a `weight` that gives its area, `describe`, and perhaps an `address`. `level`
// is a line across, as {y, label}. Both axes are logarithmic.
function scatterPlot(points, {level, xTitle, yTitle}) {
    const x = logScale(points.map(point => point.x));
    const y = logScale([...points, ...(level ? [level] : [])].map(point => point.y));
    const heaviest = Math.max(...points.map(point => point.weight)) || 1;
    const marked = points.map(point => ({
        ...point,
        classes: point.weight ? 'point.weighted' : 'point',
        radius: 2.5 + 11 * Math.sqrt(point.weight / heaviest),
    }));
    const line = (px, py) => [
        svg('line.level', {x1: px(x.ticks[0]), x2: '100%', y1: py(level.y), y2: py(level.y)}),
        svg('text.end', {x: '100%', y: 12}, `dashes: ${level.label}, ${count(level.y, 2)}`)];
    return chart({
        x, y, xTitle, yTitle,
        height: 320,
        points: marked.sort((a, b) => b.weight - a.weight),
        lines: (px, py) => level && line(px, py),
    });
}
