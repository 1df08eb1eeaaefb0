// What the ranks sent each other, as a matrix of sizes and one of times.

import {data, unpack} from "./data.js";
import {element, faint} from "./dom.js";
import {largest} from "./numbers.js";
import {bytes, count, nanoseconds} from "./units.js";

const MOST_ROWS_WITH_FIGURES = 8, MOST_LABELS = 16;

// "rank 3", or "ranks 8-11"
/** @param {number} row */
function ranksOf(row) {
    const {ranks, group} = data.traffic, first = row * group, last = Math.min(first + group, ranks) - 1;
    return last > first ? `ranks ${first}-${last}` : `rank ${first}`;
}

/** @param {Traffic} traffic */
function describe({from, to, messages, size, meanTime}) {
    const figures = [
        messages > 0 && count(messages, "message"), size > 0 && bytes(size),
        meanTime > 0 && `${nanoseconds(meanTime)} each${data.traffic.group > 1 ? " on the slowest link" : ""}`
    ];
    return `From ${ranksOf(from)} to ${ranksOf(to)}: ${figures.filter(Boolean).join(", ")}`;
}

/** @param {string} title @param {Traffic[]} all @param {"size" | "meanTime"} field @param {Format} format */
function matrix(title, all, field, format) {
    const {ranks, group} = data.traffic, most = largest(all.map(traffic => traffic[field]));
    const rows = Array.from({length: Math.ceil(ranks / group)}, (_, row) => row);
    const byPlace = new Map(all.map(traffic => [traffic.from * rows.length + traffic.to, traffic]));
    const hasFigures = rows.length <= MOST_ROWS_WITH_FIGURES, stride = Math.ceil(rows.length / MOST_LABELS);
    const label = row => element("span", {class: "faint"}, row % stride === 0 && String(row * group));
    const cell = traffic => traffic?.[field] > 0 ? element("div", {
        title: describe(traffic),
        style: `--strength: ${Math.round(10 + (hasFigures ? 45 : 90) * traffic[field] / most)}%`
    },
                                                           hasFigures && format(traffic[field])) :
                                                   element("div", {});
    return most > 0 &&
        element("div", {},
                element("h3", {}, title, element("span", {class: "faint"}, `, at most ${format(most)}`)),
                element(
                    "div", {class: hasFigures ? "matrix" : "matrix dense", style: `--rows: ${rows.length}`},
                    element("span", {}), rows.map(label),
                    rows.map(
                        from => [label(from), rows.map(to => cell(byPlace.get(from * rows.length + to)))])));
}

export function trafficView() {
    const all = data.traffic?.cells.map(unpack) ?? [], group = data.traffic?.group;
    if (!all.some(({size, meanTime}) => size > 0 || meanTime > 0))
        return null;
    return element(
        "div", {id: "traffic"},
        element("div", {class: "columns"}, matrix("Size sent", all, "size", bytes),
                matrix("Mean time of a message", all, "meanTime", nanoseconds)),
        faint("A row is the rank that sent, and a column the rank that received, in the whole run.",
              group > 1 &&
                  ` Each stands for ${group} ranks: sizes are summed, and times are the slowest link's.`));
}
