// Bars and histograms.

const CAUSES = data.causes.map(cause => ({...cause, colour : `var(--${cause.name})`}));

// In the order of enum sp_worker_state, and then what those leave.
const STATES = [
    {name : "executing", meaning : "running kernels", colour : "var(--executing)"},
    {name : "callback", meaning : "running callbacks", colour : "var(--runtime)"},
    {name : "waiting", meaning : "waiting for data", colour : "var(--transfers)"},
    {name : "sleeping", meaning : "asleep, with no task to run", colour : "var(--dependencies)"},
    {name : "scheduling", meaning : "asking the scheduler for a task", colour : "var(--scheduling)"},
    {name : "other", meaning : "in none of StarPU's states", colour : "var(--other)"},
];

function piece(share, colour, title = "")
{
    return element("div", {style : `width: ${100 * clamp(share || 0, 0, 1)}%; background: ${colour}`, title});
}

function plainBar(share, colour, offset = 0)
{
    const bar = piece(share, colour);
    bar.style.minWidth = share > 0 ? "1px" : "0";
    return element("div", {class : "bar"}, piece(offset, "none"), bar);
}

// `whole` is the time that would fill the bar's room.
function stackedBar(parts, times, whole = sum(times))
{
    const describe = (part, i) => `${part.name} ${percent(times[i] / sum(times))}`;
    const pieces = parts.map((part, i) => times[i] > 0 && piece(times[i] / whole, part.colour,
                                                                `${describe(part, i)}: ${part.meaning}`));
    const label = parts.map(describe).filter((_, i) => times[i] > 0).join(", ");
    return element("div", {class : "bar", role : "img", "aria-label" : label}, pieces);
}

// Names the parts that are large enough to see, with their shares.
function partKeys(parts, times)
{
    const key = (part, i) =>
        element("span", {title : `${seconds(times[i])}: ${part.meaning}`}, swatch(part.colour),
                `${part.name} `, element("b", {}, percent(times[i] / sum(times))));
    return element("div", {class : "keys"},
                   parts.map((part, i) => times[i] > sum(times) / 2000 && key(part, i)));
}

// Each row is a name, a bar and a figure.
function barList(rows)
{
    const cells = ([
        name, bar, figure
    ]) => [element("span", {class : "name", title : name}, name), bar, element("span", {}, figure)];
    return element("div", {class : rows.length > 16 ? "bars dense" : "bars"}, rows.map(cells));
}

function causeChart(diagnosis)
{
    const bar = stackedBar(CAUSES, diagnosis.split);
    bar.classList.add("large");
    return element("div", {}, element("h3", {}, "Where the workers' time went"), bar,
                   partKeys(CAUSES, diagnosis.split));
}

function boundsChart({makespan, criticalPath, areaBound})
{
    const row = (name, time, colour) => [name, plainBar(time / makespan, colour), seconds(time)];
    return element("div", {}, element("h3", {}, "The run, and two bounds that no schedule can beat"),
                   barList([
                       row("makespan", makespan, "var(--accent)"),
                       row("critical path", criticalPath, "var(--other)"),
                       row("work per worker", areaBound, "var(--other)"),
                   ]));
}

function timesOfAllWorkers(bars)
{
    return CAUSES.map((_, part) => sum(bars.ranks.map(rank => rank.times[part])));
}

function workerChart(bars)
{
    const parts = bars.byCause ? CAUSES : STATES;
    const list = (title, rows) => {
        const whole = largest(rows.map(row => sum(row.times)));
        const cells =
            ({name, times}) => [name, stackedBar(parts, times, whole), percent(times[0] / sum(times))];
        return [ element("h3", {}, title), barList(rows.map(cells)) ];
    };
    const hasRanks = bars.ranks.length > 1 || !bars.workers.length;
    return [
        hasRanks && list("Each rank's time, and the share spent executing", bars.ranks),
        bars.workers.length > 0 && list("Each worker's time, and the share spent executing", bars.workers),
        partKeys(parts, timesOfAllWorkers(bars)),
    ];
}

function histogram({name, shortest, longest, median, p99, counts}, colour)
{
    const ratio = longest / shortest, tallest = largest(counts);
    const edge = bin => seconds(shortest * ratio ** (bin / counts.length));
    const column = (tasks, bin) => element("div", {
        style : `height: ${tasks ? `max(2px, ${100 * tasks / tallest}%)` : 0}; background: ${colour}`,
        title : `${count(tasks, "task")} from ${edge(bin)} to ${edge(bin + 1)}`
    });
    const line = (time, className) => {
        const place = ratio > 1 ? clamp(Math.log(time / shortest) / Math.log(ratio), 0, 1) : 0.5;
        return element("span", {class : className, style : `left: ${100 * place}%`});
    };
    const label = `Median ${seconds(median)}, 99th percentile ${seconds(p99)}`;
    const texts = (...words) => words.map(word => element("span", {}, word));
    return element("figure", {},
                   element("figcaption", {}, element("b", {class : "name", title : name}, name),
                           element("span", {class : "faint"}, count(sum(counts), "task"))),
                   element("div", {class : "bins", role : "img", "aria-label" : label}, counts.map(column),
                           line(median, "quantile"), line(p99, "quantile p99")),
                   element("div", {class : "axis"},
                           texts(seconds(shortest), `median ${seconds(median)}`, seconds(longest))));
}

function histogramChart({kernels, leftOut}, colourOf)
{
    return [
        element("div", {class : "histograms"},
                kernels.map(kernel => histogram(kernel, colourOf(kernel.name)))),
        faint("Task times, on a logarithmic axis. The lines are the median and, dotted, the 99th percentile.",
              leftOut > 0 && ` Not drawn: ${count(leftOut, "smaller kernel")}.`),
    ];
}
