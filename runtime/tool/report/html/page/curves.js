// The rows of the timeline that show a figure over time, as curves.c writes them.

import {data, unpack} from "./data.js";
import {markFrom} from "./marks.js";
import {largest, sum} from "./numbers.js";
import {bytes, count, flopRate} from "./units.js";

// `level` is drawn as a dashed line. Without `top`, a row is scaled to what is in view.
/** @type {Record<string, Curve>} */
const CURVES = {
    // The scale is logarithmic, as what matters is whether there are fewer tasks than workers.
    ready: {
        name: () => "ready tasks",
        colour: "accent",
        scale: Math.log1p,
        level: row => row.workers,
        top: row => Math.max(row.peak, 2 * row.workers),
        legend: row => `peak ${count(row.peak)}`,
        words: value => count(value, "ready task"),
        showsPeaks: true
    },
    speed: {
        name: () => "speed",
        colour: "executing",
        legend: (row, top) => `up to ${flopRate(1e3 * top)}`,
        words: value => flopRate(1e3 * value)
    },
    memory: {
        name: row => `${row.node} memory`,
        colour: "transfers",
        level: row => row.limit <= 4 * row.peak ? Math.max(row.limit, 0) : 0,
        top: row => row.limit <= 4 * row.peak ? Math.max(row.limit, row.peak) : row.peak,
        legend: row => `peak ${bytes(row.peak)}`,
        words: value => `${bytes(Math.round(value))} allocated`,
        showsPeaks: true,
        isWorthARow: row => row.peak > 0
    },
    offCore: {
        name: () => "off core",
        colour: "scheduling",
        top: row => 1000 * row.workers,
        legend: row => `of ${count(row.workers, "worker")}`,
        words: value => `${(value / 1000).toFixed(2)} workers off their cores`,
        isWorthARow: row => sum(row.marks.map(step => step.mean / 1000 * (step.end - step.begin))) >
            0.01 * row.workers * (data.stages.at(-1).end - data.stages[0].begin)
    },
};

/** @param {WrittenCurve} writtenCurve */
function readCurve({steps, end, ...fields}) {
    const curve = CURVES[fields.kind];
    /** @type {CurveRow} */
    const row = {...fields, curve, name: curve.name(fields), depth: 0, marks: [], peak: 0};
    let begin = 0;
    row.marks = steps.map(unpack).map(
        ({sinceLast, mean, peak}, index) =>
            ({type: "step", row, index, begin: begin += sinceLast, end, mean, peak, flags: 0}));
    row.marks.forEach((step, i) => step.end = row.marks[i + 1]?.begin ?? end);
    row.peak = largest(row.marks.map(step => step.peak));
    return row;
}

export function readCurves() {
    return data.curves.map(readCurve).filter(row =>
                                                 row.marks.length && (row.curve.isWorthARow?.(row) ?? true));
}

// The dark area is the mean within each pixel, and the pale one the peak.
/** @param {Painter} painter @param {CurveRow} row */
export function drawCurve(painter, row) {
    const {pen, width, view} = painter, {curve} = row;
    const means = new Float64Array(width), peaks = new Float64Array(width);
    for (let i = markFrom(row, view.begin); row.marks[i]?.begin <= view.end; i++) {
        const step = row.marks[i], left = painter.x(step.begin), right = Math.min(painter.x(step.end), width);
        for (let x = Math.max(Math.floor(left), 0); x < right; x++) {
            means[x] += step.mean * (Math.min(right, x + 1) - Math.max(left, x));
            peaks[x] = Math.max(peaks[x], step.peak);
        }
    }
    const top = curve.top?.(row) ?? largest(means), scale = curve.scale ?? Number, level = curve.level?.(row);
    const y = value => painter.y(row) + row.height - (row.height - 2) * (top ? scale(value) / scale(top) : 0);
    row.legend = curve.legend(row, top);
    pen.fillStyle = painter.theme[curve.colour];
    const areas = curve.showsPeaks ? [{values: peaks, alpha: 0.2}, {values: means, alpha: 0.4}] :
                                     [{values: means, alpha: 0.55}];
    for (const {values, alpha} of areas) {
        pen.beginPath();
        pen.moveTo(0, y(0));
        for (let x = 0; x <= width; x++)
            if (values[x] !== values[x - 1]) {
                pen.lineTo(x, y(values[x - 1] ?? 0));
                pen.lineTo(x, y(values[x] ?? 0));
            }
        pen.globalAlpha = alpha;
        pen.fill();
    }
    pen.globalAlpha = 1;
    if (!level)
        return;
    pen.beginPath();
    pen.moveTo(0, Math.round(y(level)) + 0.5);
    pen.lineTo(width, Math.round(y(level)) + 0.5);
    painter.stroke(painter.theme.faint, 1, [3, 3]);
}
