// The rows of the timeline that show a figure over time, as curves.c writes them.

// `level` is drawn as a dashed line. Without `top`, a row is scaled to what is in view.
const CURVES = {
    // The scale is logarithmic, as what matters is whether there are fewer tasks than workers.
    ready : {
        name : () => "ready tasks",
        colour : "accent",
        scale : Math.log1p,
        level : row => row.workers,
        top : row => Math.max(row.peak, 2 * row.workers),
        legend : row => `peak ${count(row.peak)}`,
        words : value => count(value, "ready task"),
        showsPeaks : true
    },
    speed : {
        name : () => "speed",
        colour : "executing",
        legend : (row, top) => `up to ${flopRate(1e3 * top)}`,
        words : value => flopRate(1e3 * value)
    },
    memory : {
        name : row => `${row.node} memory`,
        colour : "transfers",
        level : row => row.limit > 0 && row.limit <= 4 * row.peak && row.limit,
        top : row => row.limit <= 4 * row.peak ? Math.max(row.limit, row.peak) : row.peak,
        legend : row => `peak ${bytes(row.peak)}`,
        words : value => `${bytes(Math.round(value))} allocated`,
        showsPeaks : true,
        isWorthARow : row => row.peak > 0
    },
    offCore : {
        name : () => "off core",
        colour : "scheduling",
        top : row => 1000 * row.workers,
        legend : row => `of ${count(row.workers, "worker")}`,
        words : value => `${(value / 1000).toFixed(2)} workers off their cores`,
        isWorthARow : row => sum(row.marks.map(step => step.mean / 1000 * (step.end - step.begin))) >
                             0.01 * row.workers * (data.stages.at(-1).end - data.stages[0].begin)
    },
};

function readCurve({steps, end, ...fields})
{
    const curve = CURVES[fields.kind], row = {...fields, curve, name : curve.name(fields), depth : 0};
    let begin = 0;
    row.marks = steps.map(([ gap, mean, peak ], index) =>
                              ({type : STEP, row, index, begin : begin += gap, end, mean, peak, flags : 0}));
    row.marks.forEach((step, i) => step.end = row.marks[i + 1]?.begin ?? end);
    row.peak = largest(row.marks.map(step => step.peak));
    return row;
}

function readCurves()
{
    return data.curves.map(readCurve).filter(row =>
                                                 row.marks.length && (row.curve.isWorthARow?.(row) ?? true));
}

function stepTitle({row : {curve}, mean, peak})
{
    return mean === peak || !curve.showsPeaks
               ? curve.words(mean)
               : `${curve.words(mean)} on average, at most ${curve.words(peak)}`;
}

// The dark area is the mean within each pixel, and the pale one the peak.
function drawCurve(painter, row)
{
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
    for (const [values, alpha] of curve.showsPeaks ? [ [ peaks, 0.2 ], [ means, 0.4 ] ]
                                                   : [ [ means, 0.55 ] ]) {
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
    painter.stroke(painter.theme.faint, 1, [ 3, 3 ]);
}
