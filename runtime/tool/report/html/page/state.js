// The one selection that every part of the page shows and can set.
//
// Its facets narrow the page to the tasks that have them all. Beside those it has at most one item: a task by
// its number, or any other mark or a gap by its row and place in the timeline. All values are texts.

import {data} from "./data.js";

export const FACETS = ["stage", "rank", "region", "iteration", "kernel", "value", "configuration"];

export const TIME_FACETS = ["stage", "iteration", "region"];

export const ITEMS = ["task", "mark", "gap"];

// "code" chooses a flame graph that is no kernel's, and "frame" the frame that fills its width.
export const ADDRESS_KEYS = [...FACETS, ...ITEMS, "code", "frame"];

/** @type {Chosen} */
export let selection = {};
/** @type {Timeline} */
export let timeline = null;
/** @type {Page} */
export let page = null;

/** @param {Chosen} next */
export function setSelection(next) {
    selection = next;
}

/** @param {Page} shown */
export function setPage(shown) {
    page = shown;
    timeline = shown.timeline ?? null;
}

/** @param {Chosen} source @param {string[]} keys @returns {Chosen} */
export function pick(source, keys) {
    return Object.fromEntries(
        keys.filter(key => typeof source[key] === "string").map(key => [key, source[key]]));
}

/** @param {Chosen} source @param {...string} keys */
export function without(source, ...keys) {
    return pick(source, Object.keys(source).filter(key => !keys.includes(key)));
}

export function facetKey() {
    return JSON.stringify(pick(selection, FACETS));
}

// "stage 2, kernel dgemm"
/** @param {string[]} facets */
export function facetWords(facets) {
    return Object.entries(pick(selection, facets)).map(pair => pair.join(" ")).join(", ");
}

/** @param {string} key @param {string} value */
export function isSelectable(key, value) {
    if (ITEMS.includes(key))
        return Boolean(timeline?.itemOf({[key]: value}));
    return page.has(key, value);
}

// A task belongs to the stage in which it ends.
/** @param {number} end */
export function stageAt(end) {
    return data.stages.find(stage => end <= stage.end) ?? data.stages.at(-1);
}

// An iteration or a region holds those that are nested in it.
/** @param {string} path @param {string} outer @param {string} separator */
export function isWithin(path, outer, separator) {
    return outer === undefined || path === outer || Boolean(path?.startsWith(outer + separator));
}

/**
 * @template {{name: string}} T
 * @param {T[]} list
 */
function byName(list = []) {
    return new Map(list.map(subject => [subject.name, subject]));
}

export const SUBJECTS = {
    stage: byName(data.stages),
    iteration: byName(data.iterations),
    region: byName(data.regions),
    kernel: byName(data.kernels)
};

/**
 * The figures of the selected iteration, region or stage, if the page has them.
 * @param {string} facet @param {Chosen} source @returns {Subject}
 */
export function chosenSubject(facet, source = selection) {
    return SUBJECTS[facet].get(source[facet]);
}

export function chosenStage() {
    return SUBJECTS.stage.get(selection.stage);
}
