// The timeline's marks, as marks.c writes them. Times are nanoseconds from the start of the run.

import {data, unpack} from "./data.js";
import {firstIndex, sum} from "./numbers.js";
import {count} from "./units.js";

// As in enum sp_task_flag.
export const CRITICAL = 1, OUTLIER = 2, WARM_UP = 4, STAGE_CRITICAL = 8;

export const LABELS = data.timeline?.labels.map(unpack) ?? [];
export const CONTEXTS = data.timeline?.contexts.map(unpack) ?? [];

// Makes a record the row's next mark, in place, as a page has over 100,000 of them.
/** @param {MarkRecord} record @param {Row} row @param {number} begin @returns {Mark} */
export function placeMark(record, row, begin) {
    const mark = /** @type {Mark} */ (record);
    mark.row = row;
    mark.index = row.marks.length;
    mark.begin = begin;
    mark.end = begin + record.length;
    mark.isDim = false;
    if (record.type === "block") {
        mark.shares = record.parts.map(unpack);
        const unnamed = record.busy - sum(mark.shares.map(part => part.time));
        if (unnamed > 0)
            mark.shares.push({label: -1, time: unnamed});
        mark.flags = (record.critical ? CRITICAL : 0) | (record.stageCritical ? STAGE_CRITICAL : 0);
    } else {
        mark.shares = [{label: record.label, time: record.length}];
        mark.flags ??= 0;
    }
    return mark;
}

/** @param {Mark} mark */
export function offCoreOf(mark) {
    return mark.type === "task" ? mark.offCore : 0;
}

// The numbers of the mark's pairs of iteration and region; null for a block that has too many to list.
/** @param {Mark} mark */
export function contextsOf(mark) {
    return mark.type === "block" ? mark.contexts : "context" in mark ? [mark.context] : [];
}

// The message that a mark is an end of, or that a task waited for.
/** @param {Mark} mark @returns {Delivery} */
export function messageOf(mark) {
    if (mark?.type === "message")
        return unpack(mark.delivery);
    return mark?.type === "task" ? unpack(unpack(mark.awaited)?.delivery) : null;
}

/** @param {TaskMark} task */
export function readyOf(task) {
    return task.begin - task.queued;
}

// The number of the task whose end freed this one last, or null.
/** @param {TaskMark} task */
export function neededBy(task) {
    return task.back ? task.number - task.back : null;
}

// What lies in a worker's row before the mark of that index, which may be one past the last.
/** @param {Row} row @param {number} index @param {View} extent @returns {GapMark} */
export function gapBefore(row, index, [first, last]) {
    const previous = row.marks[index - 1], next = row.marks[index];
    const begin = previous?.end ?? first, end = next?.begin ?? last;
    return begin < end ? {type: "gap", row, index, begin, end, previous, next, flags: 0} : null;
}

// Shares a gap out by what `task`, the worker's next, was waiting for.
/** @param {GapMark} gap @param {TaskMark} task */
export function gapTimes({begin, end, previous}, task) {
    const done = Math.min(begin + (previous?.type === "task" ? previous.after : 0), end);
    const between = (from, to) => Math.max(Math.min(to, end) - Math.max(from, done), 0);
    const ready = readyOf(task), submit = ready - task.blocked;
    const fetching = end - task.fetch, taken = Math.max(fetching - task.before, ready);
    return {
        unsubmitted: between(-Infinity, submit),
        blocked: between(submit, ready),
        ready: between(ready, taken),
        runtime: done - begin + between(taken, fetching),
        fetch: between(Math.max(fetching, taken), end)
    };
}

// The index of the row's first mark that ends at or after the instant.
/** @param {Row} row @param {number} time */
export function markFrom(row, time) {
    return firstIndex(row.marks.length, i => row.marks[i].end >= time);
}

/** @param {Row} row @param {number} time */
export function nearestMark(row, time) {
    const index = markFrom(row, time), before = row.marks[index - 1], after = row.marks[index];
    return before && (!after || time - before.end < after.begin - time) ? before : after;
}

/** @param {Row} row */
export function rowName(row) {
    return data.run.ranks > 1 ? `${row.name} of rank ${row.rank}` : row.name;
}

/** @param {number} label */
export function textOf(label) {
    return LABELS[label]?.name ?? null;
}

/** @param {number} label */
export function colourOfLabel(label) {
    return label < 0 ? 0x909090 : LABELS[label].colour;
}

/** @param {StepMark} stepMark */
function stepTitle({row: {curve}, mean, peak}) {
    return mean === peak || !curve.showsPeaks ?
        curve.words(mean) :
        `${curve.words(mean)} on average, at most ${curve.words(peak)}`;
}

/** @param {Mark} mark */
export function markTitle(mark) {
    switch (mark.type) {
    case "step":
        return stepTitle(mark);
    case "gap":
        return mark.row.isLayered ? "gap in this row" : "idle gap";
    case "message":
        return `message from rank ${messageOf(mark).source} to rank ${messageOf(mark).destination}`;
    case "block":
        return count(mark.count, mark.row.kind === "send" ? "message end" : mark.row.kind);
    default:
        return textOf(mark.label);
    }
}
