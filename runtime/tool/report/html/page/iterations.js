// The iterations of a traced run, with the time that the workers lost in each.

import {CAUSES, FIRST_IDLE_CAUSE, partKeys, share, stackedBar} from "./charts.js";
import {data} from "./data.js";
import {element, faint, nodesOf} from "./dom.js";
import {live} from "./live.js";
import {best, largest, sum} from "./numbers.js";
import {facetLink, toggleFacet} from "./selection.js";
import {isWithin, selection, timeline} from "./state.js";
import {makeColumns, tableView, tableViews, takeTables} from "./tables.js";
import {collator, count, flopRate, nanoseconds, seconds} from "./units.js";

const MOST_ITERATION_COLUMNS = 200;

/** @param {Subject} subject */
function idleTime({split}) {
    return sum(split.slice(FIRST_IDLE_CAUSE));
}

/** @param {Subject} subject */
function lostTime({split}) {
    return sum(split.slice(1));
}

// A column for each outermost iteration. Where they are too many, each stands for the worst of a few.
/** @param {Subject[]} outermost */
function lossChart(outermost) {
    const stride = Math.ceil(outermost.length / MOST_ITERATION_COLUMNS), groups = [];
    for (let i = 0; i < outermost.length; i += stride)
        groups.push(outermost.slice(i, i + stride));
    const worst = best(outermost, lostTime), shown = groups.map(group => best(group, lostTime) ?? group[0]);
    if (!worst || outermost.length < 2)
        return null;
    const column = (iteration, i) => {
        const isChosen = groups[i].some(({name}) => isWithin(selection.iteration ?? null, name, "."));
        const pieces =
            CAUSES.map((cause, i) => i > 0 && iteration.split[i] > 0 && element("span", {
                                         style: `height: ${share(iteration.split[i] / lostTime(worst))}; ` +
                                             `background: ${cause.colour}`
                                     }));
        return element("button", {
            class: isChosen ? "chosen" : undefined,
            tabindex: -1,
            title: `Iteration ${iteration.name} loses ${seconds(lostTime(iteration))}`,
            click: () => toggleFacet("iteration", iteration.name, timeline ? "timeline" : undefined)
        },
                       pieces);
    };
    const losses = CAUSES.map((_, i) => i && sum(outermost.map(iteration => iteration.split[i])));
    return element("div", {id: "losses"},
                   element("h3", {}, "Workers' time outside kernels: the most, ", seconds(lostTime(worst)),
                           ", in ", facetLink("iteration", worst.name, `iteration ${worst.name}`)),
                   element("div", {class: "stacks"}, shown.map(column)),
                   element("div", {class: "ends faint"},
                           [outermost[0], outermost.at(-1)].map(({name}) => element("span", {}, name))),
                   partKeys(CAUSES, losses),
                   stride > 1 && faint(`Each column is the worst of ${stride} iterations.`));
}

/** @param {Subject[]} iterations @returns {Table} */
function iterationTable(iterations) {
    const span = ({begin, end}) => end - begin, longest = largest(iterations.map(({split}) => sum(split)));
    const mainLoss = ({split}) => best(CAUSES.slice(1), cause => split[CAUSES.indexOf(cause)])?.name;
    const columns = makeColumns(iterations, [
        ["iteration", ({name}) => ({text: name, depth: name.split(".").length - 1})],
        ["tasks", row => row.tasks, count], ["start", row => row.begin, nanoseconds],
        ["span", span, nanoseconds], ["executing", row => row.split[0], seconds],
        ["overhead", row => row.split[1] === null ? NaN : lostTime(row) - idleTime(row), seconds],
        ["idle", idleTime, seconds], ["mostly lost to", mainLoss],
        ["speed in span", row => row.flops > 0 ? 1e9 * row.flops / span(row) : NaN, flopRate]
    ]);
    const MOST_ITERATIONS = 5000; // of subjects.c
    return {
        name: "iterations",
        title: "Iterations",
        columns,
        bars: {
            heading: "workers' time by cause",
            bar: row => stackedBar(CAUSES, iterations[row].split, longest)
        },
        remarks: nodesOf(
            iterations.some(({name}) => name.includes(".")) && "An iteration includes those nested in it.",
            iterations.length === MOST_ITERATIONS &&
                `These are the ${count(MOST_ITERATIONS)} that lose the most time; JSON and CSV have all.`)
    };
}

export function iterationParts() {
    if (!data.iterations.length || !takeTables("iterations", "iteration_causes").length)
        return tableViews("Iterations", "iterations", "iteration_causes");
    const iterations = [...data.iterations].sort((a, b) => collator.compare(a.name, b.name));
    const outermost = iterations.filter(({name}) => !name.includes("."));
    return [live(() => lossChart(outermost)), tableView(iterationTable(iterations), "Iterations")];
}
