// The findings with the links to their evidence, and where the workers' time went.

import {accountChart} from "./account.js";
import {barList, CAUSES, FIRST_IDLE_CAUSE, partKeys, plainBar, stackedBar, WORKER_PARTS} from "./charts.js";
import {data, TABLES} from "./data.js";
import {timeForMessages} from "./details.js";
import {byId, element, faint, folded, nodesOf, remarkView} from "./dom.js";
import {stateOfFunction} from "./flames.js";
import {live} from "./live.js";
import {gapBefore, gapTimes, markFrom, rowName} from "./marks.js";
import {best, largest, sum} from "./numbers.js";
import {addressLink, facetLink} from "./selection.js";
import {chosenStage, chosenSubject, FACETS, facetWords, selection, SUBJECTS, timeline} from "./state.js";
import {tableView, tableViews, takeTables} from "./tables.js";
import {count, nanoseconds, percent, seconds} from "./units.js";

// For each kind of finding: the words for the task that it comes with, and the tables that bear on it.
/** @type {Map<string, {task?: string, gap?: string, tables: string[]}>} */
const EVIDENCE = new Map(Object.entries({
    shared_cores: {task: "the task that was longest off its core", tables: ["workers"]},
    outliers: {task: "the worst task", tables: ["outliers"]},
    warm_up: {task: "the worst first call", tables: ["outliers"]},
    slow_worker: {tables: ["worker_causes", "kernels"]},
    runtime: {tables: ["small_tasks", "submission"]},
    transfers: {task: "the longest wait for data", tables: ["links", "moved_data", "transfers"]},
    memory: {task: "the longest wait for data", tables: ["memory_nodes", "moved_data"]},
    placement: {tables: ["kernel_kinds"]},
    tail: {task: "the last task", tables: ["task_times"]},
    dependencies: {tables: ["task_times"]},
    scheduling: {tables: ["worker_causes"]},
    submission: {gap: "unsubmitted", tables: ["region_causes", "submission"]},
    waits: {gap: "unsubmitted", tables: ["wait_sources", "region_causes", "submission"]},
    throttle: {gap: "unsubmitted", tables: ["submission"]},
    communication: {gap: "messages", tables: ["repeated_messages", "rank_causes", "traffic"]},
    blocked: {tables: ["sleeping_calls", "kernel_insides"]},
    page_faults: {tables: ["kernel_insides", "kernel_counters"]},
}));

// Whose samples name the function in each kind of finding. In all others they are the program's.
const OWNER_OF_FUNCTION =
    new Map([["healthy", "kernel"], ["dependencies", "kernel"], ["runtime", "runtime"]]);

const GAP_WORDS = {
    unsubmitted: "a worker whose next task is not submitted",
    messages: "a worker that is idle for lack of a message"
};

// The gap that has the most of that time. Within a stage, the pause before its first task does not count.
/** @param {string} part @param {Stage} stage */
function worstGap(part, stage) {
    const gapOf = mark => gapBefore(mark.row, mark.index, timeline.extent);
    const isInside = gap => !stage || (gap.begin >= stage.begin && gap.end <= stage.end);
    const mark = best(timeline.tasks.values(), mark => {
        const gap = gapOf(mark);
        return !gap || !isInside(gap) ? 0 :
            part === "messages"       ? timeForMessages(gap) :
                                        gapTimes(gap, mark)[part];
    });
    return mark && gapOf(mark);
}

// Of the worker that lost most to scheduling, the gap in which tasks were ready for longest. Those tasks may
// all have gone to other workers.
/** @param {Stage} stage */
function neglectedGap(stage) {
    const worker = best((stage?.bars ?? data.bars).workers, bar => bar.times[FIRST_IDLE_CAUSE]);
    const row = timeline.taskRows.find(row => rowName(row) === worker?.name);
    const ready = row &&
        /** @type {CurveRow} */ (timeline.allRows.find(({kind,
                                                         rank}) => kind === "ready" && rank === row.rank));
    if (!ready)
        return null;
    const readyTime = gap => {
        const begin = Math.max(gap.begin, stage?.begin ?? -Infinity),
              end = Math.min(gap.end, stage?.end ?? Infinity);
        const steps = begin < end ? ready.marks.slice(markFrom(ready, begin), markFrom(ready, end) + 1) : [];
        return sum(steps.map(step => Math.min(step.mean, 1) *
                                 Math.max(Math.min(step.end, end) - Math.max(step.begin, begin), 0)));
    };
    const gaps = Array.from({length: row.marks.length + 1}, (_, i) => gapBefore(row, i, timeline.extent));
    return best(gaps.filter(Boolean), readyTime);
}

// Of the kernel's tasks, the one in the middle by the runtime's time around it. Merging keeps no such task.
/** @param {string} kernel @param {Chosen} scope */
function typicalTask(kernel, scope) {
    const tasks =
        timeline.isWhole ? [...timeline.tasks.values()].filter(timeline.facetTest({...scope, kernel})) : [];
    return tasks.sort((a, b) => a.before + a.after - b.before - b.after)[tasks.length >> 1];
}

// The view of the pause that a finding names, with a little of the stages on its sides.
/** @param {Finding} finding */
function namedPause({sentence, stage}) {
    const next = stage === null && /between stages \d+ and (\d+)/.exec(sentence)?.[1];
    const place = data.stages.findIndex(({name}) => name === next);
    if (place < 1)
        return null;
    const begin = data.stages[place - 1].end, end = data.stages[place].begin;
    return timeline.limited(begin - (end - begin) / 2, end + (end - begin) / 2);
}

// Pairs of words and a state of the page.
/** @param {Finding} finding @param {Chosen} scope @returns {Evidence[]} */
function timelineEvidence(finding, scope) {
    const {task, gap} = EVIDENCE.get(finding.kind) ?? {}, pause = namedPause(finding);
    if (pause)
        return [["that pause", {selection: {}, view: pause, place: "timeline"}]];
    /** @type {Evidence[]} */
    const found = [];
    const add = (words, item, more) =>
        item && found.push([words, {...timeline.stateOf(item, scope), ...more}]);
    add(task ?? "its task", timeline.tasks.get(finding.task));
    if (gap)
        add(GAP_WORDS[gap], worstGap(gap, SUBJECTS.stage.get(finding.stage)));
    if (finding.kind === "scheduling")
        add("a worker that is idle beside ready tasks", neglectedGap(SUBJECTS.stage.get(finding.stage)));
    if (finding.kind === "runtime" && finding.kernel !== null)
        add("a typical task", typicalTask(finding.kernel, scope));
    if (finding.kind === "dependencies" || finding.sentence.includes("critical path"))
        add("the critical path", timeline.pathOf(scope.stage)[0], {view: timeline.viewOf(scope)});
    if (finding.region !== null)
        found.push(
            [`region ${finding.region}`, {selection: {...scope, region: finding.region}, place: "timeline"}]);
    if (!found.length)
        found.push([
            scope.stage ? `stage ${scope.stage} in the timeline` : "the timeline",
            {selection: scope, place: "timeline"}
        ]);
    return found;
}

/** @param {Finding} finding @returns {Evidence[]} */
function evidenceOf(finding) {
    const scope = data.stages.length > 1 && finding.stage !== null ? {stage: finding.stage} : {};
    const found = timeline ? timelineEvidence(finding, scope) : [];
    const about = finding.kernel === null ? scope : {...scope, kernel: finding.kernel};
    if (finding.kernel !== null && byId("kernels"))
        found.push([finding.kernel, {selection: about, place: "kernels"}]);
    const inFunction = finding.function !== null &&
        stateOfFunction(finding.function, OWNER_OF_FUNCTION.get(finding.kind) ?? "program", scope);
    if (inFunction)
        found.push([`the function ${finding.function.split("(")[0].slice(0, 60)}`.trim(), inFunction]);
    if (finding.kind === "communication" && byId("traffic"))
        found.push(["the traffic between ranks", {selection: about, place: "traffic"}]);
    const names = finding.stage === null && finding.kind === "submission" ?
        ["stages"] :
        EVIDENCE.get(finding.kind)?.tables;
    const tables = (names ?? []).flatMap(name => TABLES.filter(table => table.name === name));
    for (const {name, title} of tables.filter(table => byId(`table-${table.name}`)).slice(0, 2))
        found.push([`\u201c${title.split(",")[0]}\u201d`, {selection: about, place: `table-${name}`}]);
    return found;
}

// The verdict before the first colon stands out, so that a long sentence can be skimmed.
/** @param {Finding} finding */
function findingView(finding) {
    const [, where, verdict, rest] = /^(In stage [^:]*: )?([^:]{1,120}(?=: ))?(.*)$/s.exec(finding.sentence);
    finding.evidence ??= evidenceOf(finding);
    const links =
        finding.evidence.map(([words, state], i) => [i > 0 && " \u00b7 ", addressLink(words, () => state)]);
    return element(
        "li", {class: finding.kind === "healthy" ? "healthy" : undefined},
        element("p", {}, where, verdict && element("b", {}, verdict), rest),
        links.length > 0 && element("p", {class: "evidence"}, "See ", links),
        finding.measure && [faint(finding.measure.words), element("pre", {}, finding.measure.command)]);
}

function shownDiagnosis() {
    return chosenStage()?.diagnosis ?? data.diagnosis;
}

function shownBars() {
    return chosenStage()?.bars ?? data.bars;
}

function findingsView() {
    const {findings, caveats} = shownDiagnosis(), isStage = shownDiagnosis() !== data.diagnosis;
    return [
        isStage && element("h3", {}, `Stage ${selection.stage}`),
        isStage && !findings.length && faint("This stage has no finding of its own."),
        element("ol", {class: "findings"}, findings.map(findingView)),
        caveats.map(text => faint("Note: ", text))
    ];
}

// The split of the narrowest part of the selection that has one, and the words for that part.
/** @returns {[number[], string]} */
function shownSplit() {
    const facet = ["iteration", "region"].find(facet => sum(chosenSubject(facet)?.split ?? []) > 0);
    if (facet)
        return [chosenSubject(facet).split, facetWords([facet])];
    const rank = shownBars()?.ranks.find(bar => String(bar.rank) === selection.rank);
    return rank ? [rank.times, facetWords(["stage", "rank"])] :
                  [shownDiagnosis().split, facetWords(["stage"])];
}

function causeChart() {
    const [split, words] = shownSplit(), bar = stackedBar(CAUSES, split);
    bar.classList.add("large");
    return element("div", {id: "causes"},
                   element("h3", {}, "Where the workers' time went", words && ` in ${words}`), bar,
                   partKeys(CAUSES, split));
}

function boundsChart() {
    const {makespan, criticalPath, areaBound} = shownDiagnosis(),
                                   longest = largest([makespan, criticalPath, areaBound]);
    const row =
        (name, time, colour) => [name, plainBar(time / longest, colour), time === null ? "-" : seconds(time)];
    const whole = shownDiagnosis() === data.diagnosis ? "The run" : `Stage ${selection.stage}`;
    return element("div", {}, element("h3", {}, `${whole}, and two bounds that no schedule can beat`),
                   barList([
                       row("makespan", makespan, "var(--accent)"),
                       row("critical path", criticalPath, "var(--other)"),
                       row("work per worker", areaBound, "var(--other)"),
                   ]));
}

// The findings of single stages are shown when a stage is selected, so the table need not repeat them.
function stagesView() {
    const [table] = takeTables("stages"), hint = "Select a stage for its own findings, causes and bounds.";
    return table && tableView({...table, remarks: data.stages.length > 1 ? [hint] : []}, "");
}

// Without a trace, the findings are the remarks of a table. Settings to try follow their finding.
function untracedFindingsView() {
    const {remarks = [], command} = takeTables("diagnosis")[0] ?? {};
    const view = text => /^(Try|Note|Measure):/.test(text) ?
        element("li", {class: "aside"}, faint(text)) :
        findingView(
            {sentence: text, kind: text.startsWith("The run is healthy") ? "healthy" : null, evidence: []});
    return [
        element("ol", {class: "findings"}, remarks.map(view)), command && element("pre", {}, command),
        faint("This run has no trace. For gains, a timeline and histograms, run it with ",
              element("code", {}, "starprof run --trace"), ".")
    ];
}

function openingView() {
    const whole = shownDiagnosis() === data.diagnosis ? "the run" : `stage ${selection.stage}`;
    return element("div", {class: "columns opening"}, accountChart(shownDiagnosis().account, whole),
                   element("div", {}, findingsView()));
}

export function diagnosisParts() {
    if (!data.isTraced && data.run.tasks)
        return [
            element("div", {class: "columns opening"}, accountChart(data.account, "the run"),
                    element("div", {}, untracedFindingsView())),
            folded("What each factor means", tableViews("", "efficiency"))
        ];
    takeTables("diagnosis");
    if (!data.diagnosis)
        return null;
    const stages = stagesView(), hasStages = data.stages.length > 1;
    return [
        live(openingView),
        data.diagnosis.makespan > 0 &&
            live(() => element("div", {class: "columns"}, causeChart(), boundsChart())),
        hasStages && stages,
        folded("What each cause means, and the figures",
               nodesOf(!hasStages && stages,
                       tableViews("", "efficiency", "causes", "bounds", "stage_causes", "submission",
                                  "wait_sources"))),
    ];
}

/** @param {Pick<Bars, "ranks">} bars */
export function timesOfAllWorkers(bars) {
    return (bars.ranks[0]?.times ?? []).map((_, part) => sum(bars.ranks.map(rank => rank.times[part])));
}

// The time that each worker spent on the selected tasks, if the timeline has every task.
function selectedWorkChart() {
    const words = facetWords(["region", "iteration", "kernel"]) && facetWords(FACETS);
    if (!words || !timeline?.isWhole)
        return null;
    const rows = timeline.taskRows.filter(row => row.isShown).map(row => {
        const marks = row.marks.filter(mark => !mark.isDim);
        return {name: rowName(row), tasks: marks.length, time: sum(marks.map(mark => mark.end - mark.begin))};
    });
    const longest = largest(rows.map(row => row.time));
    const colour = "kernel" in selection ? timeline.colourOf(selection.kernel) : "var(--executing)";
    const cells = ({name, tasks, time}) => [name, plainBar(time / longest, colour),
                                            tasks ? `${nanoseconds(time)} in ${count(tasks, "task")}` : "-"];
    return longest > 0 &&
        element("div", {}, element("h3", {}, `Each worker's time in ${words}`), barList(rows.map(cells)));
}

function workerChart() {
    const bars = shownBars(), parts = bars.byCause ? CAUSES : WORKER_PARTS;
    const list = (title, rows, nameOf) => {
        const whole = largest(rows.map(row => sum(row.times)));
        const cells =
            bar => [nameOf(bar), stackedBar(parts, bar.times, whole), percent(bar.times[0] / sum(bar.times))];
        return rows.length > 0 && [
            element("h3", {}, title, bars !== data.bars && ` in stage ${selection.stage}`,
                    ", and the share spent executing"),
            barList(rows.map(cells))
        ];
    };
    const isShown = bar => sum(bar.times) > 0 && (!selection.rank || String(bar.rank) === selection.rank);
    const ranks = bars.ranks.length > 1 || !bars.workers.length ? bars.ranks : [];
    return element(
        "div", {class: "columns"},
        element("div", {},
                list("Each rank's time", ranks, bar => facetLink("rank", String(bar.rank), bar.name)),
                list("Each worker's time", bars.workers.filter(isShown), bar => bar.name),
                partKeys(parts, timesOfAllWorkers({ranks: bars.ranks.filter(isShown)}))),
        selectedWorkChart());
}

// The remarks on workers may be warnings, so they stay in view when the tables are folded.
export function workerParts() {
    const tables = takeTables("rank_causes", "kind_causes", "worker_causes", "worker_time", "workers"),
          chart = data.bars && live(workerChart);
    const devices = tableViews("", "device_times");
    if (!data.bars?.byCause)
        return [chart, tables.map(table => tableView(table, "Workers")), devices];
    const isWarning = text => !/^(These are|The first two rows)/.test(text);
    const explanation =
        "Efficiency is the share of a worker's total, which is all the measured time. \u201cExecuting\u201d " +
        "above is the share of the makespan, which leaves out the time before the first kernel " +
        "and after the last.";
    const withoutWarnings = table => ({
        ...table,
        remarks: table.name === "worker_time" ? [explanation] : table.remarks.filter(text => !isWarning(text))
    });
    const view = table => tableView(table, "", withoutWarnings);
    return [
        chart, tables.flatMap(table => table.remarks).filter(isWarning).map(remarkView), devices,
        folded("The figures", tables.map(view))
    ];
}
