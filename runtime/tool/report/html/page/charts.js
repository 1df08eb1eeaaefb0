// Bars and axes.

import {data} from "./data.js";
import {element, swatch} from "./dom.js";
import {best, clamp, roundStep, sum} from "./numbers.js";
import {instant, nanoseconds, percent, seconds} from "./units.js";

// Two of the causes make up the account's factor of parallelism.
export const CAUSES = (data.causes ?? []).map(cause => ({
                                                  ...cause,
                                                  label: ["dependencies", "submission"].includes(cause.name) ?
                                                      `parallelism (${cause.name})` :
                                                      cause.name,
                                                  colour: `var(--${cause.name})`
                                              }));
export const FIRST_IDLE_CAUSE = CAUSES.findIndex(cause => cause.name === "scheduling");

// A worker's time without a trace, in the order of enum sp_worker_part.
export const WORKER_PARTS = [
    ["executing", "running kernels", "executing"],
    ["serial", "the program's own code, before and after its tasks", "submission"],
    ["communication", "waiting for other ranks", "communication"],
    ["parallelism", "too few ready tasks", "dependencies"],
    ["scheduling", "ready tasks that this worker did not get", "scheduling"],
    ["transfers", "waiting for data", "transfers"],
    ["runtime", "StarPU's work around tasks, and callbacks", "runtime"],
    ["not known", "outside kernels, for a cause that the run did not record", "other"],
].map(([label, meaning, colour]) => ({label, meaning, colour: `var(--${colour})`}));

/** @param {number} part */
export function share(part) {
    return `${100 * clamp(part || 0, 0, 1)}%`;
}

/** @param {number} part @param {string} colour @param {string} [title] */
export function piece(part, colour, title) {
    return element("div", {style: `width: ${share(part)}; background: ${colour}`, title});
}

/** @param {number} part @param {string} colour @param {number} offset */
export function plainBar(part, colour, offset = 0) {
    const bar = piece(part, colour);
    bar.style.minWidth = part > 0 ? "1px" : "0";
    return element("div", {class: "bar"}, piece(offset, "none"), bar);
}

// `whole` is the time that would fill the bar's room.
/** @param {TimePart[]} parts @param {number[]} times @param {number} whole */
export function stackedBar(parts, times, whole = sum(times)) {
    const describe = (part, i) => `${part.label} ${percent(times[i] / sum(times))}`;
    const pieces =
        parts.map((part, i) => times[i] > 0 &&
                      piece(times[i] / whole, part.colour, `${describe(part, i)}: ${part.meaning}`));
    const label = parts.map(describe).filter((_, i) => times[i] > 0).join(", ");
    return element("div", {class: "bar", role: "img", "aria-label": label}, pieces);
}

// Names the parts that are large enough to see, with their shares.
/** @param {TimePart[]} parts @param {number[]} times */
export function partKeys(parts, times) {
    const key = (part, i) =>
        element("span", {title: `${seconds(times[i])}: ${part.meaning}`}, swatch(part.colour),
                `${part.label} `, element("b", {}, percent(times[i] / sum(times))));
    return element("div", {class: "keys"},
                   parts.map((part, i) => times[i] > sum(times) / 2000 && key(part, i)));
}

// Each row is a name, a bar and a figure.
/** @param {Child[][]} rows */
export function barList(rows) {
    /** @type {(row: Child[]) => Child} */
    const cells = ([name, bar, figure]) => {
        const label = element("span", {class: "name"}, name);
        label.title = label.textContent;
        return [label, bar, element("span", {}, figure)];
    };
    return element("div", {class: rows.length > 12 ? "bars dense" : "bars"}, rows.map(cells));
}

// A logarithmic axis over positive numbers. `place` gives 0 to 1. The ticks are as many round numbers as
// leave room for their labels; `step` is set if they are evenly spaced.
/** @param {number} least @param {number} most @returns {Axis} */
export function logarithmicAxis(least, most) {
    const ROOM = 0.22, ratio = most / least;
    const place = number => ratio > 1 ? clamp(Math.log(number / least) / Math.log(ratio), 0, 1) : 0.5;
    if (!(ratio > 1))
        return {place, ticks: [least]};
    const lowest = Math.floor(Math.log10(least)), decades = Math.ceil(Math.log10(most)) - lowest + 1;
    const everyDecade = (factors, stride = 1) => ({
        ticks: Array.from({length: decades}, (_, i) => 10 ** (lowest + i * stride))
                   .flatMap(power => factors.map(factor => factor * power))
    });
    const evenly = step =>
        ({step, ticks: Array.from({length: 9}, (_, i) => (Math.ceil(least / step) + i) * step)});
    const choices = [
        everyDecade([1]), everyDecade([1, 3]), everyDecade([1, 2, 5]), everyDecade([1, 2, 3, 5]),
        ...[2, 4, 8].map(parts => evenly(roundStep((most - least) / parts))),
        everyDecade([1], Math.ceil(ROOM * decades))
    ];
    choices.forEach(choice => choice.ticks = choice.ticks.filter(tick => tick >= least && tick <= most));
    const hasRoom = ({ticks}) => ticks.every((tick, i) => !i || place(tick) - place(ticks[i - 1]) >= ROOM);
    return {place, ...best(choices, choice => hasRoom(choice) ? choice.ticks.length + 1 : 0)};
}

// `side` is "left" for an axis that runs to the right, and "bottom" for one that runs upwards.
/** @param {Axis} axis @param {Format} format @param {string} side */
export function axisTicks({place, ticks, step}, format, side = "left") {
    const label = tick => format === nanoseconds && step ? instant(tick, step, ticks.at(-1)) :
                                                           format(tick).replace(/\.0+ |(\.\d*?)0+ /, "$1 ");
    return element(
        "div", {class: `ticks ${side}`},
        ticks.map(tick => element("span", {style: `${side}: ${share(place(tick))}`}, label(tick))));
}

export const FEW_CHARTS = 8;
