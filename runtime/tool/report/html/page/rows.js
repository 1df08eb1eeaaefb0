// The timeline's rows, as marks.c and curves.c write them, and the two that the page adds.

import {readCurves} from "./curves.js";
import {data, unpack} from "./data.js";
import {LABELS, placeMark} from "./marks.js";

// The rows that a reader can turn off. At first a group is shown if it has at most so many rows, or a few
// more if it is the evidence of a finding.
/** @type {RowGroup[]} */
export const ROW_GROUPS = [
    {name: "critical path", kinds: ["path"], most: 1},
    {name: "regions and waits", kinds: ["region", "phase", "wait"], most: 10},
    {name: "transfers", kinds: ["transfer"], most: 8, finding: "transfers"},
    {name: "ready tasks", kinds: ["ready"], most: 8},
    {name: "speed", kinds: ["speed"], most: 1},
    {name: "time off the core", kinds: ["offCore"], most: 1, finding: "shared_cores"},
    {name: "memory", kinds: ["memory"], most: 1, finding: "memory"},
];

/** @param {WrittenRow} written @param {number} place @returns {Row} */
function readRow(written, place) {
    /** @type {Row} */
    const row = {...written, place, marks: []};
    let end = 0;
    for (const packed of written.marks) {
        const record = unpack(packed), mark = placeMark(record, row, end + record.gap);
        end = mark.end;
        row.marks.push(mark);
    }
    return row;
}

// In "waits 0" the number is a thread's, which says nothing where each rank has only one.
/** @param {Row[]} rows */
function nameThreads(rows) {
    const NUMBERED = /^(regions|phases|waits) (\d+)/;
    const hasSeveral = rows.some(row => Number(NUMBERED.exec(row.name)?.[2]) > 0);
    rows.forEach(row => row.name = row.name.replace(NUMBERED, hasSeveral ? "$1, thread $2" : "$1"));
}

// The rows of each rank end with its curves. One window a rank says nothing, and gets no row.
export function readRows() {
    const rows = data.timeline.rows.map(readRow).filter(row => row.kind !== "window" || row.marks.length > 1);
    const all = rows.concat(readCurves()).sort((a, b) => a.rank - b.rank);
    all.forEach((row, index) => row.index = index);
    nameThreads(rows.filter(row => ["region", "phase", "wait"].includes(row.kind)));
    return all;
}

export function rowOfStages() {
    /** @type {Row} */
    const row = {kind: "stage", name: "stages", depth: 0, marks: []};
    data.stages.forEach(({name, begin, end}, index) => {
        const label = LABELS.push({name: `stage ${name}`, colour: index % 2 ? 0xb4c8e8 : 0xcddaf0}) - 1;
        row.marks.push(placeMark({type: "slice", gap: 0, length: end - begin, label, context: 0, stage: name},
                                 row, begin));
    });
    return row;
}

// The path's tasks once more, in one row, where its gaps stand out.
/** @param {Mark[]} path */
export function rowOfPath(path) {
    /** @type {Row} */
    const row = {kind: "path", name: "critical path", depth: 0};
    row.marks = path.map(mark => ({...mark, row, flags: 0, original: mark}));
    return row;
}
