// Each kernel's task times: their histogram, against the tasks' sizes, and the slow tasks.

import {axisTicks, FEW_CHARTS, logarithmicAxis, share} from "./charts.js";
import {data, unpack} from "./data.js";
import {accessWords, taskLink} from "./details.js";
import {element, faint, folded, linkButton, swatch} from "./dom.js";
import {live} from "./live.js";
import {rowName, textOf, WARM_UP} from "./marks.js";
import {best, largest, sum} from "./numbers.js";
import {facetLink, go} from "./selection.js";
import {facetKey, FACETS, facetWords, pick, selection, timeline, without} from "./state.js";
import {Grid, makeColumns, tableKey, tableViews, takeTables} from "./tables.js";
import {bytes, count, flops, nanoseconds} from "./units.js";

/** @param {Kernel} kernel */
function cellsOf(kernel) {
    return kernel.cells.map(unpack);
}

// The kinds of worker that ran the drawn kernels. Where there are several, the charts' colours are theirs.
const WORKER_KINDS = [...new Set(data.kernels?.flatMap(cellsOf).map(cell => cell.kind))].sort();

/** @param {Kernel} kernel @param {string} kind */
function colourOfTasks(kernel, kind) {
    const colours = ["faint", "executing", "runtime", "scheduling"];
    return WORKER_KINDS.length > 1 ? `var(--${colours[WORKER_KINDS.indexOf(kind) % colours.length]})` :
                                     timeline?.colourOf(kernel.name) ?? "var(--accent)";
}

// How many of the cells' tasks each kind of worker ran.
/** @param {TaskCell[]} cells */
function tasksByKind(cells) {
    const tasksOf = kind => sum(cells.filter(cell => cell.kind === kind).map(cell => cell.tasks));
    return WORKER_KINDS.map(kind => ({kind, tasks: tasksOf(kind)})).filter(({tasks}) => tasks > 0);
}

/** @param {Kernel} kernel @param {TaskCell[]} cells */
function kindKeys(kernel, cells) {
    const key = ({kind, tasks}) =>
        element("span", {}, swatch(colourOfTasks(kernel, kind)), `${count(tasks)} on ${kind}`);
    return WORKER_KINDS.length > 1 && element("span", {class: "keys faint"}, tasksByKind(cells).map(key));
}

// The facets by which a kernel's tasks can be told apart here. Merged tasks keep only their stage.
function countedFacets() {
    return timeline?.isWhole ? ["stage", "rank", "region", "iteration"] : ["stage"];
}

// For each kernel, the cells of its selected tasks, which are single tasks unless a stage alone is selected.
/** @param {Kernel[]} kernels @returns {TaskCell[][]} */
function selectedCells(kernels) {
    const facets = pick(selection, countedFacets());
    if (!Object.keys(without(facets, "stage")).length)
        return kernels.map(kernel =>
                               cellsOf(kernel).filter(cell => cell.stage === (facets.stage ?? cell.stage)));
    const test = timeline.facetTest(facets), lists = kernels.map(() => []);
    const places = new Map(kernels.map((kernel, i) => [timeline.labelOfKernel.get(kernel.name), i]));
    for (const [number, mark] of timeline.tasks) {
        const place = places.get(mark.label), time = mark.end - mark.begin;
        if (place === undefined || !test(mark))
            continue;
        const {shortest, longest, bins} = kernels[place];
        const position =
            longest > shortest ? Math.log(Math.max(time, 1) / shortest) / Math.log(longest / shortest) : 0.5;
        lists[place].push({
            bin: Math.min(Math.floor(position * bins), bins - 1),
            tasks: 1,
            time,
            longest: time,
            slowest: number,
            kind: mark.row.workerKind
        });
    }
    return lists;
}

/** @param {TaskCell[]} cells */
function sumOfCells(cells) {
    const slowest = best(cells, cell => cell.longest + 1);
    return {
        ...slowest,
        kinds: tasksByKind(cells),
        tasks: sum(cells.map(cell => cell.tasks)),
        time: sum(cells.map(cell => cell.time))
    };
}

/** @param {Kernel} kernel @param {TaskCell[]} cells */
function binsOf(kernel, cells) {
    const bins = Array.from({length: kernel.bins}, () => []);
    cells.forEach(cell => bins[cell.bin].push(cell));
    return bins.map(sumOfCells);
}

// A bar or a dot that leads to the slowest of its tasks.
/** @param {number} number @param {Attributes} attributes @param {...Child} children */
function leadToTask(number, attributes, ...children) {
    const mark = timeline?.tasks.get(number), click = () => go(timeline.stateOf(mark));
    return mark ? element("button", {...attributes, tabindex: -1, click}, children) :
                  element("div", attributes, children);
}

/** @param {Kernel} kernel @param {TaskCell[]} cells @param {Child} note @param {...Child} parts */
function kernelFigure(kernel, cells, note, ...parts) {
    const state = !("kernel" in selection) ? undefined : selection.kernel === kernel.name ? "chosen" : "dim";
    return element("figure", {class: state},
                   element("figcaption", {}, facetLink("kernel", kernel.name, kernel.name, "link name"),
                           element("span", {class: "faint"}, note), kindKeys(kernel, cells)),
                   parts);
}

// The pale bars are all of the kernel's tasks, and the full ones those that are selected.
/** @param {Kernel} kernel @param {TaskCell[]} cells */
function histogram(kernel, cells) {
    const {shortest, longest, median, p99} = kernel, axis = logarithmicAxis(shortest, longest);
    const all = binsOf(kernel, cellsOf(kernel)), chosen = binsOf(kernel, cells), total = sumOfCells(cells);
    const edge = bin => nanoseconds(shortest * (longest / shortest) ** (bin / kernel.bins));
    const layer = ({kind, tasks}) =>
        element("span", {style: `flex: ${tasks}; background: ${colourOfTasks(kernel, kind)}`});
    const tallest = {pale: largest(all.map(bin => bin.tasks)), full: largest(chosen.map(bin => bin.tasks))};
    const fill = ({tasks, kinds}, className) => tasks > 0 &&
        element("span", {class: className, style: `height: max(3px, ${share(tasks / tallest[className])})`},
                kinds.map(layer));
    const column = (bin, i) => {
        const {tasks, slowest} = chosen[i].tasks ? chosen[i] : bin;
        const title = `${count(tasks, "task")} from ${edge(i)} to ${edge(i + 1)}`;
        return tasks ? leadToTask(slowest, {title}, fill(bin, "pale"), fill(chosen[i], "full")) :
                       element("div", {});
    };
    const left = time => `left: ${share(axis.place(time))}`,
          side = axis.place(median) > 0.55 ? "before" : "after";
    const tasks = total.tasks < kernel.tasks ? `${count(total.tasks)} of ` : "";
    const note = [
        tasks + count(kernel.tasks, "task"),
        total.tasks > 0 && [", ", taskLink(total.slowest, `max ${nanoseconds(total.longest)}`)]
    ];
    return kernelFigure(kernel, cells, note,
                        element("div", {class: "bins"}, all.map(column),
                                element("span", {class: `quantile ${side}`, style: left(median)},
                                        element("span", {}, `median ${nanoseconds(median)}`)),
                                element("span", {class: "quantile p99", style: left(p99)})),
                        axisTicks(axis, nanoseconds));
}

/** @param {Kernel} kernel @returns {[number, number]} */
function sizesOf(kernel) {
    const sizes = cellsOf(kernel).map(cell => cell.size).filter(size => size > 0);
    return [Math.min(...sizes), Math.max(...sizes)];
}

// Each dot is the slowest of the tasks that are about as large and as long. More tasks make it darker.
/** @param {Kernel} kernel */
function sizePlot(kernel) {
    const cells =
        cellsOf(kernel).filter(cell => cell.size > 0 && cell.stage === (selection.stage ?? cell.stage));
    const across = logarithmicAxis(...sizesOf(kernel)), up = logarithmicAxis(kernel.shortest, kernel.longest);
    const format = kernel.hasFlops ? flops : bytes, most = largest(cells.map(cell => cell.tasks));
    /** @type {(cell: TaskCell) => Child} */
    const dot = ({size, longest, tasks, slowest, kind}) => leadToTask(slowest, {
        class: "dot",
        title: `${count(tasks, "task")} of about ${format(size)}, up to ${nanoseconds(longest)}, on ${kind}`,
        style: `left: ${share(across.place(size))}; bottom: ${share(up.place(longest))}; ` +
            `background: ${colourOfTasks(kernel, kind)}; opacity: ${
                   0.4 + 0.6 * Math.log1p(tasks) / Math.log1p(most)}`
    });
    return kernelFigure(kernel, cells, null,
                        element("div", {class: "plot"}, cells.map(dot), axisTicks(up, nanoseconds, "bottom"),
                                axisTicks(across, format)));
}

function kernelCharts() {
    const drawn = data.kernels.filter(kernel => kernel.cells.length);
    let limit = FEW_CHARTS;
    const more = () => {
        limit = Infinity;
        view.rebuild();
    };
    const build = () => {
        const cells = selectedCells(drawn), isChosen = kernel => kernel.name === selection.kernel;
        const present = drawn.filter((kernel, i) => cells[i].length || isChosen(kernel));
        const shown = present.filter((kernel, i) => i < limit || isChosen(kernel));
        const sized = shown.filter(kernel => sizesOf(kernel)[1] > 1.25 * sizesOf(kernel)[0]);
        const counted = facetWords(countedFacets());
        const uncounted =
            facetWords(["rank", "region", "iteration"].filter(facet => !countedFacets().includes(facet)));
        const unplotted = facetWords(["rank", "region", "iteration"]);
        const leftOut = data.kernels.length - drawn.length;
        return [
            element("h3", {}, "Task times", counted && ` in ${counted}`),
            element("div", {class: "histograms"},
                    shown.map(kernel => histogram(kernel, cells[drawn.indexOf(kernel)]))),
            faint(present.length ? "The axis is logarithmic, and the dotted line is the 99th percentile. " :
                                   "No large kernel has a task here. ",
                  counted && present.length > 0 &&
                      "Both lines, and the pale bars on their own scale, are of the whole run. ",
                  timeline && present.length > 0 && "A bar leads to its slowest task. ",
                  uncounted && `These are not narrowed to ${uncounted}, as this page lacks single tasks. `,
                  leftOut > 0 && "Smaller kernels are not drawn. ",
                  shown.length < present.length && linkButton(`Show all ${present.length}`, more)),
            sized.length > 0 &&
                [
                    element("h3", {}, "Time against size", selection.stage && ` in stage ${selection.stage}`),
                    element("div", {class: "histograms", id: "sizes"}, sized.map(sizePlot)),
                    faint(
                        "A task's size is its flops, or else the bytes of its data. A dot stands for like tasks",
                        timeline ? ", and leads to the slowest. " : ". ",
                        unplotted && `These are not narrowed to ${unplotted}.`)
                ]
        ];
    };
    const view = drawn.length > 0 && live(build);
    return view;
}

/** @param {TaskMark[]} marks */
function slowTaskTable(marks) {
    const tasks = [...marks].sort((a, b) => (b.length - b.usual) - (a.length - a.usual));
    const columns = makeColumns(tasks, [
        ["task", task => task.number, String], ["kernel", task => textOf(task.label)],
        ["worker", task => rowName(task.row)], ["start", task => task.begin, nanoseconds],
        ["time", task => task.length, nanoseconds], ["usual", task => task.usual, nanoseconds],
        ["off core", task => task.offCore || NaN, nanoseconds],
        ["kind", task => task.flags & WARM_UP ? "warm-up" : "outlier"],
        [
            "data",
            task => [accessWords(task), task.tag && `tag ${task.tag}`].filter(Boolean).join(", ") || null
        ]
    ]);
    return new Grid({name: "outliers", title: "Slow tasks", columns, limit: 5});
}

// The report's own table has only the run's worst, so this one is made from the timeline's tasks.
function slowTasksView() {
    if (!timeline || !takeTables("outliers").length)
        return tableViews("", "outliers");
    let table, madeFor;
    const build = () => {
        const words = facetWords(FACETS), all = data.timeline.slowTasks, here = timeline.slowTasks.length;
        if (madeFor !== facetKey()) {
            const marks = timeline.slowTasks.filter(mark => !mark.isDim);
            table = marks.length > 0 && slowTaskTable(marks);
            madeFor = facetKey();
        }
        return [
            element("h3", {}, "Slow tasks", words && ` of ${words}`),
            table ? table.build(view.rebuild) :
                    faint(here < all ? "None is among the run's worst." : "There is none."),
            here < all &&
                faint(`This page has ${count(here)} of the run's ${
                    count(all)}: the worst, and each kernel's worst.`)
        ];
    };
    const view = live(build, () => tableKey() + selection.task);
    view.id = "table-outliers";
    view.classList.add("with-table");
    return view;
}

export function kernelParts() {
    const charts = kernelCharts();
    return [
        charts,
        tableViews(charts ? "" : "Kernels", "kernels", "kernel_kinds", "device_kernels", "device_functions"),
        slowTasksView(),
        folded("More figures",
               tableViews("", "kernel_insides", "kernel_ranks", "task_times", "small_tasks", "task_sizes",
                          "kernel_sources", "kernel_names", "kernel_workers"))
    ];
}
