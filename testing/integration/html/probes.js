// Tells what a reader would see in a page, and where. browser.js makes these global in each page that it opens.

import {unpack} from "page/data.js";
import {byId} from "page/dom.js";
import {best} from "page/numbers.js";
import {timeline} from "page/state.js";

export {byId, timeline};


export function settled() {
    return new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(() => resolve())));
}

export function inAddress(key) {
    return new URLSearchParams(location.hash.slice(1)).get(key);
}

export function inSight(selector) {
    return [...document.querySelectorAll(selector)].filter(node => node.checkVisibility());
}

export function textsOf(selector) {
    return inSight(selector).map(node => node.textContent);
}

// Whether something hides or cuts off the element's upper or lower edge.
export function isCovered(node) {
    const {left, top, width, bottom} = node.getBoundingClientRect();
    return [top + 2, bottom - 2].some(y => !node.contains(document.elementFromPoint(left + width / 2, y)));
}

// Scrolls to the element first if something hides it.
export function middleOf(selector, text) {
    const node = inSight(selector).find(node => text === undefined || node.textContent === text);
    if (!node)
        throw new Error(`there is no ${selector} ${text ?? ""}`);
    const middle = () => {
        const {left, top, width, height} = node.getClientRects()[0];
        return [left + width / 2, top + height / 2];
    };
    if (!node.contains(document.elementFromPoint(...middle())))
        node.scrollIntoView({block: "center"});
    return middle();
}

// A place in the canvas, a little under the top of the named row.
export function inCanvas(name, milliseconds, rank = 0) {
    const painter = timeline.painter,
          row = timeline.rows.find(row => row.name === name && (row.rank ?? 0) === rank);
    return [painter.left + painter.x(1e6 * milliseconds), painter.y(row) + Math.min(row.height / 2, 16)];
}

export function placeOf(...place) {
    const point = () => {
        const {left, top} = byId("canvas").getBoundingClientRect(), [x, y] = inCanvas(...place);
        return [left + x, top + y];
    };
    if (document.elementFromPoint(...point()) !== byId("canvas"))
        scrollBy(0, point()[1] - innerHeight / 2);
    return point();
}

export function colourAt([x, y]) {
    const canvas = byId("canvas"), copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    return `rgb(${copy.getImageData(x, y, 1, 1).data.slice(0, 3).join(", ")})`;
}

export function pixelAt(...place) {
    return colourAt(inCanvas(...place));
}

export function kernelColours() {
    const keys = inSight("#kernel-keys button");
    return Object.fromEntries(keys.map(key => [key.textContent, key.firstChild.style.backgroundColor]));
}

export function shownDetails() {
    const values = textsOf("#details dd");
    return {
        title: textsOf("#details b")[0] ?? null,
        badges: textsOf("#details .badge"),
        path: textsOf("#path-place")[0] ?? null,
        ...Object.fromEntries(textsOf("#details dt").map((term, i) => [term, values[i]]))
    };
}

// By factor: its figure, its words for a reader who sees no picture, and the drawn percentages of its bar.
export function shownAccount() {
    const row = bar => {
        const drawn = [...bar.children]
                          .filter(node => node.style.background !== "none")
                          .map(node => Math.round(100 * node.getBoundingClientRect().width /
                                                  bar.getBoundingClientRect().width));
        return [
            bar.previousSibling.textContent,
            {figure: bar.nextSibling.textContent, words: bar.ariaLabel, left: drawn[0], lost: drawn[1]}
        ];
    };
    return Object.fromEntries(inSight("#account .bar").map(row));
}

// The details are wholly in the window, and the selected row is in sight above them.
export function selectionIsInSight() {
    const dock = byId("dock").getBoundingClientRect(), {row, begin, end} = timeline.selected;
    const {left, top} = byId("canvas").getBoundingClientRect(),
                 [x, y] = inCanvas(row.name, (begin + end) / 2e6, row.rank);
    return dock.height > 0 && dock.top > 0 && dock.bottom < innerHeight + 1 && end >= timeline.begin &&
        begin <= timeline.end && byId("details").scrollHeight <= byId("details").clientHeight + 1 &&
        document.elementFromPoint(left + x, top + y) === byId("canvas");
}

export function selectLongestWaitForAMessage() {
    timeline.select(best(timeline.consumers.values(), mark => unpack(mark.awaited).alone));
}

// In milliseconds.
export function shownRange() {
    const [, ...ends] = /from (\S+) (\w+) to (\S+)/.exec(byId("range").textContent);
    return [ends[0], ends[2]].map(number => number * {ns: 1e-6, us: 1e-3, ms: 1, s: 1e3}[ends[1]]);
}

// The cells of a table's column, also where the table goes on in a further group of columns.
export function columnTexts(table, heading) {
    const cell = inSight(`#table-${table} th`).find(cell => cell.textContent === heading);
    return cell ?
        [...cell.closest("table").tBodies[0].rows].map(row => row.cells[cell.cellIndex].textContent) :
        null;
}

// What is cut off, or makes the page or a part of it scroll sideways.
export function overflows() {
    const edge = document.querySelector("main").getBoundingClientRect().right;
    const wide = inSight("main table, main figure, main pre, main .with-table, canvas")
                     .filter(node => node.getBoundingClientRect().right > edge ||
                                 (node.matches(".with-table") && node.scrollWidth > node.clientWidth + 1));
    const page = document.documentElement;
    return [
        ...wide.map(node => node.closest("[id]").id), ...(page.scrollWidth > page.clientWidth ? ["page"] : [])
    ];
}

// Each of the spans in a scale, as the percentages at which it begins and ends.
export function drawnSpans(selector) {
    return inSight(selector).map(
        ({style}) => [parseFloat(style.left), parseFloat(style.left) + parseFloat(style.width)]);
}

// The ratio of the two backgrounds' luminances, as the guidelines for accessibility define it.
export function contrastOf(...selectors) {
    const luminances = selectors.map(selector => {
        const [red, green, blue] = getComputedStyle(inSight(selector)[0])
                                       .backgroundColor.match(/\d+/g)
                                       .map(level => ((level / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    });
    return Math.max(...luminances) / Math.min(...luminances);
}

// Those of the selector's elements that a reader would have to scroll for.
export function beyondFirstScreen(selector) {
    return inSight(selector)
        .filter(node => node.getBoundingClientRect().bottom + scrollY > innerHeight)
        .map(node => node.textContent);
}

export function unfoldAll() {
    document.querySelectorAll("details:not(#row-menu)").forEach(node => node.open = true);
}

// Each of these is a fault on any page.
export function flaws() {
    unfoldAll();
    const repeatsHeading = table => {
        const headings = [...table.tHead.rows[0].cells].map(cell => cell.textContent).filter(Boolean);
        return new Set(headings).size < headings.length;
    };
    const markup = ["main", "nav", "#dock"].map(part => document.querySelector(part)?.innerHTML).join();
    return [
        ...overflows().map(id => `${id} is too wide`),
        ...inSight("table").filter(repeatsHeading).map(table => `${table.ariaLabel} repeats a heading`),
        ...(markup.match(/.{0,60}(\b(NaN|Infinity|undefined|null)|\[object).{0,20}/g) ?? []).slice(0, 3),
        ...[...document.querySelectorAll("img, iframe, marquee, main script")].map(node => node.outerHTML),
    ];
}

// Milliseconds until the page was drawn, for a selection, and for each frame from the whole run to single
// tasks.
export function timeFrames() {
    const timed = action => {
        const begin = performance.now();
        action();
        createImageBitmap(byId("canvas")); // a canvas puts its drawing off until the picture is wanted
        document.body.getBoundingClientRect();
        return performance.now() - begin;
    };
    const opened = performance.getEntriesByType("navigation")[0].loadEventEnd;
    const frames = [..."++++++++++++------------"].map(
        key => timed(() => dispatchEvent(new KeyboardEvent("keydown", {key}))));
    return [opened, timed(() => inSight("#kernel-keys button")[0].click()), ...frames];
}
