// What the page says about one mark or gap of the timeline.

import {data, unpack} from "./data.js";
import {element, facts, linkButton} from "./dom.js";
import {CONTEXTS, gapTimes, markTitle, messageOf, neededBy, OUTLIER, readyOf, rowName, textOf, WARM_UP} from "./marks.js";
import {facetLink, go} from "./selection.js";
import {page, selection, stageAt, timeline} from "./state.js";
import {bytes, count, flopRate, instant, nanoseconds, percent} from "./units.js";

const MOST_FEEDS = 8;

/** @param {Mark} mark */
export function markTip(mark) {
    if (mark.type === "step" || mark.row.kind === "send")
        return markTitle(mark);
    if (mark.type === "transfer")
        return `${markTitle(mark)}: ${data.timeline.data[mark.data]}, ${bytes(mark.size)}`;
    const mostly = mark.type === "block" ? `, mostly ${textOf(mark.shares[0].label)}` : "";
    return `${markTitle(mark)}${mostly}: ${nanoseconds(mark.end - mark.begin)}`;
}

// Leads to a task from outside the timeline, and is plain text if the timeline lacks that task.
/** @param {number} number @param {string} text @param {Attributes} attributes */
export function taskLink(number, text, attributes = {}) {
    const mark = timeline?.tasks.get(number);
    return mark ?
        linkButton(text, () => go(timeline.stateOf(mark)), {title: `Show task ${number}`, ...attributes}) :
        text;
}

/** @param {number} number */
function neighbourLink(number) {
    const mark = timeline.markOfTask(number);
    if (!mark)
        return `task ${number}`;
    const kernel = mark.type === "block" ? textOf(timeline.mergedTasks.get(number).label) : markTitle(mark);
    const rank = mark.row.rank === timeline.selected.row.rank ? "" : ` on rank ${mark.row.rank}`;
    return linkButton(`${kernel}, task ${number}${rank}${mark.type === "block" ? ", in a block" : ""}`,
                      () => timeline.visit(mark));
}

// "A(3,4) [RW], B(3,0) [R]", as in the text report.
/** @param {TaskMark} task */
export function accessWords({accesses, moreAccesses}) {
    const words = (accesses || [])
                      .map(place => unpack(data.timeline.accesses[place]))
                      .map(access => `${data.timeline.data[access.data]} [${access.mode}]`);
    return words.join(", ") + (moreAccesses ? ` and ${count(moreAccesses)} more` : "");
}

/** @param {TaskMark} task */
function feedLinks(task) {
    const feeds = timeline.feeds.get(task.number) ?? [], shown = feeds.slice(-MOST_FEEDS);
    /** @type {(feed: Feed, i: number) => Child} */
    const link = ({mark, data: place},
                  i) => [i > 0 && ", ",
                         linkButton(`${data.timeline.data[place]} from ${mark.row.name.split(" to ")[0]}`,
                                    () => timeline.visit(mark))];
    return feeds.length > 0 && [
        shown.map(link), feeds.length > shown.length && ` and ${count(feeds.length - shown.length)} earlier`
    ];
}

// The message that held a task back last, and for how long nothing else did: in all, or within a gap.
/** @param {TaskMark} mark @param {GapMark} [gap] @returns {Fact[]} */
function awaitedFacts(mark, gap) {
    if (!mark?.awaited)
        return [];
    const {isOwn, alone} = unpack(mark.awaited), message = messageOf(mark),
                  end = timeline.messages.get(message?.id);
    const size = message?.size > 0 ? bytes(message.size) : "a message";
    const words = !message ? `a message ${isOwn ? "to" : "from"} another rank` :
        isOwn              ? `the send of ${size} to rank ${message.destination}` :
                             `${size} from rank ${message.source}`;
    return [
        ["Waited for", end ? linkButton(words, () => timeline.visit(end)) : words],
        ["Lacked only messages", nanoseconds(gap ? Math.max(timeForMessages(gap), 0) : alone)],
    ];
}

/** @param {string} term @param {string} facet @param {string} value @returns {Fact} */
function subjectFact(term, facet, value) {
    return [term, value !== null && (page.has(facet, value) ? facetLink(facet, value) : value)];
}

/** @param {TaskMark} task @returns {Fact[]} */
function taskFacts(task) {
    const {hasDetails: known, names} = data.timeline, {iteration, region} = CONTEXTS[task.context];
    return [
        ["Usual", task.usual > 0 && nanoseconds(task.usual)],
        ["On the device", task.device > 0 && nanoseconds(task.device)],
        ["Off its core", task.offCore > 0 && nanoseconds(task.offCore)],
        ["Speed", task.flops > 0 && task.length > 0 && flopRate(1e9 * task.flops / task.length)],
        ["Data", accessWords(task)],
        ["Size", task.size > 0 && bytes(task.size)],
        ["Tag", task.tag],
        ["Submitted to ready", nanoseconds(task.blocked)],
        ["Ready to start", nanoseconds(task.queued)],
        ["Fetching its data", known && task.fetch > 0 && nanoseconds(task.fetch)],
        ["Runtime around it", known && nanoseconds(task.before + task.after)],
        ["Priority", task.priority !== 0 && String(task.priority)],
        ["Name", names[task.name - 1]],
        ["Submitted at", names[task.source - 1]],
        subjectFact("Stage", "stage", data.stages.length > 1 ? stageAt(task.end).name : null),
        subjectFact("Iteration", "iteration", iteration),
        subjectFact("Region", "region", region),
        ...awaitedFacts(task),
        ["Fed by the transfer of", feedLinks(task)],
        ["Last dependency", task.back !== 0 && neighbourLink(neededBy(task))],
    ];
}

/** @param {Mark} mark @returns {Fact[]} */
function messageFacts(mark) {
    const message = messageOf(mark), consumer = timeline.consumers.get(message.id);
    return [
        ["Sent", instant(message.sent, (message.time || 1e4) / 100)],
        ["Under way", nanoseconds(message.time)],
        ["Size", message.size > 0 && bytes(message.size)],
        ["Sent after", message.producer >= 0 && neighbourLink(message.producer)],
        ["Awaited by", consumer && neighbourLink(consumer.number)],
    ];
}

/** @param {BlockMark} mark @returns {Fact[]} */
function blockFacts(mark) {
    const {busy, shares} = mark, critical = timeline.tasksOnPath(mark, selection.stage);
    /** @type {(part: Part) => Fact} */
    const partFact = ({label, time}) => [textOf(label) ?? "others", busy > 0 && nanoseconds(time)];
    return [
        ["Busy", busy > 0 && percent(busy / mark.length)],
        ["On the critical path", critical > 0 && count(critical, "task")],
        ...shares.map(partFact),
    ];
}

// The gap's next task, or one that this needed, if a message made it ready during the gap.
/** @param {GapMark} gap */
export function taskBehindGap(gap) {
    let mark = gap.next;
    for (; mark?.type === "task" && readyOf(mark) > gap.begin; mark = timeline.tasks.get(neededBy(mark)))
        if (mark.awaited)
            return mark;
    return null;
}

// How much of the gap a task behind it lacked nothing but messages.
/** @param {GapMark} gap */
export function timeForMessages(gap) {
    const mark = taskBehindGap(gap), ready = mark && readyOf(mark);
    return mark ? Math.min(ready, gap.end) - Math.max(ready - unpack(mark.awaited).alone, gap.begin) : 0;
}

/** @param {GapMark} gap @returns {Fact[]} */
function gapFacts(gap) {
    if (gap.next?.type !== "task")
        return [["Next here", gap.next ? markTitle(gap.next) : "no further task"]];
    const task = gap.next, times = gapTimes(gap, task), behind = taskBehindGap(gap);
    /** @type {(term: string, time: number) => Fact} */
    const part = (term, time) => [term, time > (gap.end - gap.begin) / 1000 && nanoseconds(time)];
    return [
        ["Next here", neighbourLink(task.number)],
        part("It was not submitted", times.unsubmitted),
        part("It was not ready", times.blocked),
        part("It was ready", times.ready),
        part("Fetching its data", times.fetch),
        part("Runtime", times.runtime),
        ["Its last dependency", times.blocked > 0 && task.back !== 0 && neighbourLink(neededBy(task))],
        [
            "Held up behind",
            behind && behind !== task && behind.number !== neededBy(task) && neighbourLink(behind.number)
        ],
        ...awaitedFacts(behind, gap),
    ];
}

/** @param {TransferMark} mark @returns {Fact[]} */
function transferFacts(mark) {
    const {size, queued, time, isExact} = mark, hasEnd = time > 0;
    return [
        ["Link", rowName(mark.row)],
        ["Data", data.timeline.data[mark.data]],
        ["Size", bytes(size)],
        ["Start", instant(mark.begin - queued, (time || 1e4) / 100)],
        [isExact ? "Time, by the device" : "Time, with queueing", hasEnd ? nanoseconds(time) : "not known"],
        ["Rate", hasEnd && `${bytes(1e9 * size / time)}/s`],
        ["For", mark.fed >= 0 && neighbourLink(mark.fed)],
        ["Behind other transfers", queued > 0 && nanoseconds(Math.min(queued, time))],
    ];
}

/** @param {Mark} mark @returns {Fact[]} */
function ownFacts(mark) {
    switch (mark.type) {
    case "task":
        return taskFacts(mark);
    case "message":
        return messageFacts(mark);
    case "transfer":
        return transferFacts(mark);
    case "block":
        return blockFacts(mark);
    case "gap":
        return gapFacts(mark);
    case "slice":
        return mark.row.kind === "region" ? [subjectFact("Region", "region", CONTEXTS[mark.context].region)] :
                                            [];
    default:
        return [];
    }
}

/** @param {Mark} mark */
export function markDetails(mark) {
    const time = mark.end - mark.begin, isTask = mark.type === "task";
    const badge = (has, text) => has > 0 && element("span", {class: "badge"}, text);
    const heading =
        element("div", {}, element("b", {}, isTask ? facetLink("kernel", markTitle(mark)) : markTitle(mark)),
                isTask && element("span", {class: "faint"}, ` task ${mark.number}`),
                badge(timeline.tasksOnPath(mark, selection.stage),
                      selection.stage ? `critical path of stage ${selection.stage}` : "critical path"),
                badge(mark.flags & OUTLIER, "outlier"), badge(mark.flags & WARM_UP, "warm-up"));
    /** @type {Fact[]} */
    const placeFacts = mark.type === "message" || mark.type === "transfer" ? [] : [
        [mark.row.kind === "task" ? "Worker" : "Row", rowName(mark.row)],
        ["Start", instant(mark.begin, (time || 1e4) / 100)],
        ["Time", nanoseconds(time)],
    ];
    return [heading, facts("facts", [...placeFacts, ...ownFacts(mark)])];
}
