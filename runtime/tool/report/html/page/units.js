// Figures as words.

import {clamp} from "./numbers.js";

// Three significant digits, as in the tables. Each unit is a thousand times the last.
/** @param {number} number @param {string[]} units */
function scaled(number, units) {
    let unit = 0;
    for (; unit + 1 < units.length && Math.abs(number) >= 999.5; unit++)
        number /= 1000;
    const size = Math.abs(number), whole = size >= 99.95 || (!unit && Number.isInteger(number));
    return `${number.toFixed(whole ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const TIME_UNITS = ["ns", "us", "ms", "s"];

/** @param {number} time */
export function nanoseconds(time) {
    return scaled(Math.round(time), TIME_UNITS);
}

/** @param {number} time */
export function seconds(time) {
    return nanoseconds(time * 1e9);
}

// An instant in nanoseconds, with the digits that tell it from one that is `step` away.
/** @param {number} time @param {number} step @param {number} unitOf */
export function instant(time, step, unitOf = time) {
    const unit = clamp(Math.floor(Math.log10(Math.max(Math.abs(unitOf), 1)) / 3), 0, 3);
    const digits = clamp(Math.ceil(3 * unit - Math.log10(Math.max(step, 1)) - 1e-9), 0, 9);
    return `${(time / 1000 ** unit).toFixed(digits)} ${TIME_UNITS[unit]}`;
}

/** @param {number} size */
export function bytes(size) {
    return scaled(size, ["B", "kB", "MB", "GB", "TB"]);
}

/** @param {number} rate */
export function flopRate(rate) {
    return scaled(rate, ["Flop/s", "kFlop/s", "MFlop/s", "GFlop/s", "TFlop/s", "PFlop/s"]);
}

/** @param {number} number */
export function flops(number) {
    return scaled(number, ["Flop", "kFlop", "MFlop", "GFlop", "TFlop", "PFlop"]);
}

/** @param {number} share */
export function percent(share) {
    return Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "-";
}

/** @param {number} number @param {string} [noun] */
export function count(number, noun) {
    return number.toLocaleString("en") + (noun ? ` ${noun}${number === 1 ? "" : "s"}` : "");
}

export const collator = new Intl.Collator("en", {numeric: true});
