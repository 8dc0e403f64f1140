// The coverage curve, and the scatter plots.
/* global data, el, svg, fill, count, plural, brief, share, tip */
/* exported coveragePlot, scatterPlot */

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

// A figure with its axes, which is drawn again when its width changes. `draw` is given the
// functions that take values to pixels, and gives the marks.
function chart({x, y, xTitle, yTitle, height, draw}) {
    const figure = el('figure.chart', {style: {height: `${height}px`}});
    const [left, top, bottom] = [46, 26, height - 42];
    new ResizeObserver(() => {
        const right = figure.clientWidth - 16;
        const px = value => left + x.at(value) * (right - left);
        const py = value => bottom - y.at(value) * (bottom - top);
        fill(figure, svg('svg', {'role': 'img', 'aria-label': `${yTitle}, against ${xTitle}`},
            x.ticks.map(tick => [
                svg('line.grid', {x1: px(tick), x2: px(tick), y1: top, y2: bottom}),
                svg('text.middle', {x: px(tick), y: bottom + 17}, x.label(tick))]),
            y.ticks.map(tick => [
                svg('line.grid', {x1: left, x2: right, y1: py(tick), y2: py(tick)}),
                svg('text.end', {x: left - 8, y: py(tick) + 4}, y.label(tick))]),
            svg('text.end', {x: right, y: height - 5}, xTitle),
            svg('text', {x: 0, y: 12}, yTitle),
            draw(px, py)));
    }).observe(figure);
    return figure;
}

function hoverable(mark, describe) {
    mark.addEventListener('pointermove', event => tip.show(event, ...describe()));
    mark.addEventListener('pointerleave', () => tip.hide());
    return mark;
}

function coveragePlot() {
    const curves = Object.entries(data.coverage);
    const last = curve => curve.points[curve.points.length - 1];
    const total = last(data.coverage.blocks)[1];
    const drawCurve = (px, py, name, {points, covers}) => {
        const place = ([rank, sum]) => ({cx: px(rank), cy: py(100 * sum / total)});
        const landmarks = new Set(covers.map(([, rank]) => rank));
        return svg(`g.${name}`, null,
            svg('polyline', {points: points.map(point => Object.values(place(point))).join(' ')}),
            points.map(point => hoverable(
                svg(`circle.${landmarks.has(point[0]) ? 'landmark' : 'unmarked'}`,
                    {...place(point), r: 4}),
                () => [`The hottest ${plural(point[0], name.slice(0, -1))}`,
                    `${share(point[1], total)} of the instructions`])));
    };
    return chart({
        x: logScale([1, ...curves.map(([, curve]) => last(curve)[0])]),
        y: PERCENT_SCALE,
        xTitle: 'how many, the hottest first',
        yTitle: 'share of instructions',
        height: 220,
        draw: (px, py) => curves.map(([name, curve]) => drawCurve(px, py, name, curve)),
    });
}

// A point has x, y, a `weight` that gives its area, `describe`, and perhaps `open`. `level` is a
// line across, as {y, label}. Both axes are logarithmic.
function scatterPlot(points, {level, xTitle, yTitle}) {
    const x = logScale(points.map(point => point.x));
    const y = logScale([...points, ...(level ? [level] : [])].map(point => point.y));
    const heaviest = Math.max(...points.map(point => point.weight)) || 1;
    const mark = (px, py, point) => hoverable(
        svg(`circle.point.${point.weight ? 'weighted' : ''}.${point.open ? 'opens' : ''}`, {
            cx: px(point.x), cy: py(point.y), r: 2.5 + 11 * Math.sqrt(point.weight / heaviest),
            onclick: point.open,
        }), point.describe);
    const line = (px, py) => [
        svg('line.level', {x1: px(x.ticks[0]), x2: '100%', y1: py(level.y), y2: py(level.y)}),
        svg('text.end', {x: '100%', y: 12}, `dashes: ${level.label}, ${count(level.y, 2)}`)];
    return chart({
        x, y, xTitle, yTitle,
        height: 320,
        draw: (px, py) => [
            [...points].sort((a, b) => b.weight - a.weight).map(point => mark(px, py, point)),
            level && line(px, py)],
    });
}
