// Changes the selection, and keeps it in the address.

import {data} from "./data.js";
import {byId, element, linkButton} from "./dom.js";
import {live, refresh} from "./live.js";
import {markTitle} from "./marks.js";
import {ADDRESS_KEYS, FACETS, isSelectable, ITEMS, pick, selection, setSelection, TIME_FACETS, timeline, without} from "./state.js";

// A state is a selection, the timeline's view if the selection does not imply it, and a place to scroll to.
/** @param {State} state */
function addressOf({selection, view, place}) {
    const fields = new URLSearchParams(pick(selection, ADDRESS_KEYS));
    if (view && String(view) !== String(timeline.viewOf(selection)))
        fields.set("view", view.map(time => Number(time.toFixed(1))).join("_"));
    if (place)
        fields.set("in", place);
    return `#${fields}`;
}

// What the address names and this page lacks is dropped. A bare word is a place, as in any other page.
/** @returns {State} */
function stateOfAddress() {
    const fields = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const known = ADDRESS_KEYS.filter(key => key in fields && isSelectable(key, fields[key]));
    const view = fields.view?.split("_").map(Number);
    return {
        selection: pick(fields, known),
        view: view?.length === 2 && view.every(Number.isFinite) && view[0] < view[1] ? [view[0], view[1]] :
                                                                                       null,
        place: fields.in ?? location.hash.slice(1)
    };
}

/** @param {string} place */
export function scrollToPlace(place) {
    const node = byId(place);
    if (!node?.closest("main"))
        return;
    node.closest("details")?.setAttribute("open", "");
    node.scrollIntoView();
    if (place === "timeline")
        byId("scroller").focus({preventScroll: true});
}

/** @param {State} state */
function enter(state) {
    setSelection(state.selection);
    timeline?.follow(state.view);
    refresh();
    scrollToPlace(state.place);
}

export let currentPlace = null, pendingAddress = null;

/** @param {"pushState" | "replaceState"} method */
function writeAddress(method) {
    clearTimeout(pendingAddress);
    pendingAddress = null;
    const address = addressOf({selection, view: timeline?.view, place: currentPlace});
    if (address !== (location.hash || "#"))
        history[method](null, "", address);
}

// For zooming and stepping, which Back passes over. Browsers refuse many changes of the address in a row.
export function noteAddress() {
    currentPlace = "timeline";
    clearTimeout(pendingAddress);
    pendingAddress = setTimeout(() => writeAddress("replaceState"), 200);
}

// Goes to a state as a link would. With `isStep`, Back passes over it.
/** @param {State} state @param {boolean} isStep */
export function go(state, isStep = false) {
    if (pendingAddress && !isStep)
        writeAddress("replaceState");
    const section = document.activeElement?.closest("section");
    currentPlace = state.place ?? section?.id ?? currentPlace;
    if (state.place && !isStep)
        history.pushState(null, "", addressOf(state)); // first, so that Back returns to where the reader was
    enter(state);
    timeline?.reveal();
    if (isStep)
        noteAddress();
    else
        writeAddress(state.place ? "replaceState" : "pushState");
}

// `stateOf` is asked when the link is used, since the selection may have changed by then.
/** @param {Child} text @param {() => State} stateOf */
export function addressLink(text, stateOf) {
    const renew = event => event.currentTarget.href = addressOf(stateOf());
    const click = event => {
        if (event.ctrlKey || event.metaKey || event.shiftKey)
            return;
        event.preventDefault();
        go(stateOf());
    };
    return element("a", {href: addressOf(stateOf()), pointerenter: renew, focus: renew, click}, text);
}

// Sets a facet, or takes it away if it is set so. Other facets stay while some task has them all.
// A sweep's facets each choose one configuration, and so exclude each other.
/** @param {string} facet @param {string} value @param {string} [place] */
export function toggleFacet(facet, value, place) {
    if (selection[facet] === value)
        return dropFacet(facet);
    const facets = {...pick(selection, FACETS), [facet]: value};
    const addsUp = timeline ? timeline.hasTaskIn(facets) : data.kind !== "sweep";
    const next = addsUp ? facets : {[facet]: value};
    const item = timeline?.selected;
    const keepsItem = !TIME_FACETS.includes(facet) && item?.type === "task" && timeline.facetTest(next)(item);
    go({
        selection: {...next, ...(keepsItem ? pick(selection, ITEMS) : {})},
        view: timeline?.viewAfter(next),
        place
    });
}

/** @param {string} facet */
export function dropFacet(facet) {
    const next = without(selection, facet);
    go({selection: next, view: timeline?.viewAfter(next)});
}

function clearSelection() {
    go({selection: {}, view: timeline?.viewAfter({})});
}

// A name that selects its subject. Iterations and regions are seen best in the timeline, so they lead there.
/** @param {string} facet @param {string} value @param {Child} text @param {string} className */
export function facetLink(facet, value, text = value, className = "link") {
    const isChosen = selection[facet] === value;
    const place = timeline && ["iteration", "region"].includes(facet) ? "timeline" : undefined;
    return element("button", {
        class: className,
        "aria-pressed": isChosen,
        title: `${isChosen ? "Deselect" : "Select"} this ${facet}`,
        click: () => toggleFacet(facet, value, place)
    },
                   text);
}

function selectionChips() {
    const chip = (label, value, click) =>
        element("button", {class: "chip", title: "Deselect", click}, label && `${label} `,
                element("b", {class: "name"}, value), " \u00d7");
    const chips =
        Object.entries(pick(selection, FACETS))
            .map(([facet, value]) => chip(facet === "value" ? "" : facet, value, () => dropFacet(facet)));
    if (timeline?.selected)
        chips.push(chip(selection.task ? "task" : "", selection.task ?? markTitle(timeline.selected),
                        () => timeline.select(null)));
    return [chips, chips.length > 1 && linkButton("Clear", clearSelection)];
}

export function startSelection() {
    byId("chips").append(live(selectionChips, () => JSON.stringify(selection)));
    const first = stateOfAddress();
    currentPlace = byId(first.place) && first.place;
    enter(first);
    timeline?.reveal();
    // Back restores the scrolling by itself; an address that was typed or pasted names a place to go to.
    addEventListener("popstate", () => {
        const state = stateOfAddress();
        clearTimeout(pendingAddress);
        pendingAddress = null;
        currentPlace = byId(state.place) && state.place;
        enter(state);
    });
    addEventListener("keydown", event => {
        if (event.key !== "Escape")
            return;
        if ("frame" in selection)
            dropFacet("frame");
        else if (timeline?.selected)
            timeline.select(null);
        else if (Object.keys(selection).length)
            clearSelection();
    });
}

/** @param {string} title @param {...Child} parts */
export function addHeader(title, ...parts) {
    document.querySelector("main").append(element("header", {}, element("h1", {}, title), parts));
}

// A section with no part is left out.
/** @param {string} heading @param {...Child} parts */
export function addSection(heading, ...parts) {
    const id = heading.toLowerCase().replaceAll(" ", "-"), section = element("section", {id}, parts);
    if (!section.childNodes.length)
        return;
    section.prepend(element("h2", {}, heading));
    document.querySelector("main").append(section);
    byId("sections").append(addressLink(heading, () => ({selection, place: id, view: timeline?.view})));
}
