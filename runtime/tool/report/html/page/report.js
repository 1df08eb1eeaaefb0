// The page of one run.

import {data, TABLES} from "./data.js";
import {diagnosisParts, timesOfAllWorkers, workerParts} from "./diagnosis.js";
import {element, facts, faint, folded, notice} from "./dom.js";
import {flameView} from "./flames.js";
import {iterationParts} from "./iterations.js";
import {kernelParts} from "./kernels.js";
import {CONTEXTS} from "./marks.js";
import {sum} from "./numbers.js";
import {addHeader, addSection} from "./selection.js";
import {isWithin, SUBJECTS, timeline} from "./state.js";
import {addUnplacedTables, tableViews, takeTables} from "./tables.js";
import {Timeline} from "./timeline.js";
import {trafficView} from "./traffic.js";
import {count, flopRate, nanoseconds, percent, seconds} from "./units.js";

// With a trace, workers are judged over the makespan. Without one there is only StarPU's wall time.
function headlineFigures() {
    const {wall, tasks, flops, flopsCover, workers, ranks} = data.run;
    const times = data.bars && timesOfAllWorkers(data.bars);
    const busy = times && sum(times) > 0 && percent(times[0] / sum(times));
    return facts("figures", [
        ["Wall time", wall > 0 && seconds(wall)],
        ["Tasks", tasks > 0 && count(tasks)],
        ["Ranks", ranks > 1 && count(ranks)],
        ["Workers", workers > 0 && count(workers)],
        [data.bars?.byCause ? "Executing, of the makespan" : "Efficiency", busy],
        [
            flopsCover < 0.99 ? `Speed over the wall time, counting ${percent(flopsCover)} of the busy time` :
                                "Speed over the wall time",
            flops > 0 && wall > 0 && flopRate(flops / wall)
        ],
    ]);
}

// The summary begins with the command, and its sentence on the wall time is what the figures show.
function addRunHeader() {
    const {command, tasks} = data.run, remarks = takeTables("summary")[0]?.remarks ?? [];
    const title = (command !== null && remarks.shift()) || "starprof report";
    const others = remarks.filter(remark => !tasks || !remark.startsWith("Wall time"));
    const labels = others.filter(text => !text.endsWith(".")),
          notices = others.filter(text => text.endsWith("."));
    // Whoever is sent the page must see at once which run it is, and whether it is only a part.
    const notes = TABLES.find(table => table.name === "notes")?.remarks ?? [];
    labels.push(...notes.filter(text => /^(This is (stage|a part)|Source: )/.test(text)));
    if (command)
        document.title = `starprof: ${title}`;
    addHeader(title, faint(labels.join(" \u00b7 ")), headlineFigures(), notices.map(notice));
}

function timelineParts() {
    const {grain, tooDeep} = data.timeline;
    return [
        document.querySelector("template").content,
        grain > 0 &&
            faint(`To keep this file small, neighbours that fit within ${nanoseconds(grain)} are merged. `,
                  "For every task of a part, write its page with ", element("code", {}, "--from"), " and ",
                  element("code", {}, "--to"), "."),
        tooDeep > 0 && faint(`Not drawn: ${count(tooDeep, "call")} of regions that are nested too deeply.`),
    ];
}

function lackOfMemoryFigures() {
    return data.run.lacksMemory &&
        element(
               "p", {class: "notice", id: "lacks"},
               "This run was stored without figures of memory: it has no peaks, limits or single transfers. ",
               "For those, record it again with ", element("code", {}, "starprof run --trace"), ".");
}

// The names in the first column of those of the tables that the page has.
/** @param {...string} names */
function namesInTables(...names) {
    const cells =
        TABLES.filter(table => names.includes(table.name)).flatMap(table => table.columns[0]?.cells ?? []);
    return new Set(cells.filter(cell => cell && !cell.depth && !/^\(\d+ more\)$/.test(cell.text))
                       .map(cell => cell.text));
}

export class RunPage {
    constructor() {
        this.timeline = data.timeline && new Timeline();
        this.kernels = namesInTables("kernels");
        this.ranks = new Set(data.bars?.ranks.map(bar => String(bar.rank)));
    }

    // An iteration or a region that the page has no figures of may still have tasks in the timeline.
    /** @param {string} facet @param {string} value */
    has(facet, value) {
        const hasContext = separator => CONTEXTS.some(context => isWithin(context[facet], value, separator));
        switch (facet) {
        case "stage":
            return data.stages.length > 1 && SUBJECTS.stage.has(value);
        case "rank":
            return data.run.ranks > 1 && this.ranks.has(value);
        case "kernel":
            return this.kernels.has(value) || SUBJECTS.kernel.has(value) ||
                timeline?.labelOfKernel.has(value);
        case "iteration":
            return SUBJECTS.iteration.has(value) || hasContext(".");
        case "region":
            return !data.isTraced || SUBJECTS.region.has(value) || hasContext("/");
        case "code":
            return data.flames?.graphs.some(graph => graph.kernel === null && graph.owner === value);
        case "frame":
            return /^(-1|\d+)$/.test(value) && Number(value) < data.flames?.frames.length;
        default:
            return false;
        }
    }

    build() {
        addRunHeader();
        addSection("Running", tableViews("Running tasks", "running"));
        addSection("Diagnosis", diagnosisParts());
        addSection("Timeline", timeline && timelineParts());
        addSection("Workers", workerParts());
        addSection("Kernels", kernelParts());
        addSection("Functions", flameView(), tableViews("", "functions", "other_functions", "sleeping_calls"),
                   folded("More figures", tableViews("", "program_functions", "kernel_counters")));
        addSection("Iterations", iterationParts());
        addSection("Regions",
                   tableViews("Regions", "regions", "compact", "region_work", "region_causes", "region_ranks",
                              "detailed", "groups", "phases"));
        addSection("Data", lackOfMemoryFigures(), trafficView(),
                   tableViews("", "memory_nodes", "links", "transfers", "device_copies", "moved_data",
                              "traffic", "repeated_messages"));
        addSection(
            "Environment",
            folded("Hosts, libraries and variables", tableViews("", "hosts", "libraries", "variables")));
        addUnplacedTables();
        timeline?.start();
    }
}
