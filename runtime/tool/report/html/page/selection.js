// The one selection that every part of the page shows and can set. It is kept in the address.
//
// Its facets narrow the page to the tasks that have them all. Beside those it has at most one item: a task by
// its number, or any other mark or a gap by its row and place in the timeline. All values are texts.

const FACETS = [ "stage", "rank", "region", "iteration", "kernel", "value", "configuration" ];
const ITEMS = [ "task", "mark", "gap" ];
const ADDRESS_KEYS = [...FACETS, ...ITEMS, "code" ]; // the last chooses a flame graph that is no kernel's

let selection = {};
let timeline = null;

function pick(source, keys)
{
    return Object.fromEntries(
        keys.filter(key => typeof source[key] === "string").map(key => [key, source[key]]));
}

function without(source, ...keys)
{
    return pick(source, Object.keys(source).filter(key => !keys.includes(key)));
}

function facetKey()
{
    return JSON.stringify(pick(selection, FACETS));
}

// A state is a selection, the timeline's view if the selection does not imply it, and a place to scroll to.
function addressOf({selection, view, place})
{
    const fields = new URLSearchParams(pick(selection, ADDRESS_KEYS));
    if (view && String(view) !== String(timeline.viewOf(selection)))
        fields.set("view", view.map(time => Number(time.toFixed(1))).join("_"));
    if (place)
        fields.set("in", place);
    return `#${fields}`;
}

// What the address names and this page lacks is dropped. A bare word is a place, as in any other page.
function stateOfAddress()
{
    const fields = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const known = ADDRESS_KEYS.filter(key => key in fields && isSelectable(key, fields[key]));
    const view = fields.view?.split("_").map(Number);
    return {
        selection : pick(fields, known),
        view : view?.length === 2 && view.every(Number.isFinite) && view[0] < view[1] ? view : null,
        place : fields.in ?? location.hash.slice(1)
    };
}

function isSelectable(key, value)
{
    if (ITEMS.includes(key))
        return Boolean(timeline?.itemOf({[key] : value}));
    return page.has(key, value);
}

// Parts that are built anew whenever their key changes.
const liveParts = [];

function live(build, keyOf = facetKey)
{
    const part = {node : element("div", {class : "live"}), build, keyOf};
    part.node.rebuild = () => rebuild(part);
    liveParts.push(part);
    return part.node;
}

// The control that had the focus gets it back, if its like is there again.
function rebuild(part)
{
    const focused = part.node.contains(document.activeElement) ? document.activeElement : null;
    const likes = () => [...part.node.querySelectorAll(focused.tagName)].filter(node => node.textContent ===
                                                                                        focused.textContent);
    const place = focused && likes().indexOf(focused);
    part.key = part.keyOf();
    part.node.replaceChildren();
    for (const child of nodesOf(part.build()))
        part.node.append(child);
    if (focused)
        likes()[place]?.focus({preventScroll : true});
}

// What the reader is using stays where it is in the window, whatever grows or shrinks above it.
function refresh()
{
    const anchor = document.activeElement?.closest("main .live, #scroller");
    const top = anchor?.getBoundingClientRect().top;
    for (const part of liveParts)
        if (part.key !== part.keyOf())
            rebuild(part);
    document.documentElement.style.scrollPaddingTop = `${document.querySelector("nav").offsetHeight + 10}px`;
    if (anchor && !isPrinting())
        scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function scrollToPlace(place)
{
    const node = byId(place);
    if (!node?.closest("main"))
        return;
    node.closest("details")?.setAttribute("open", "");
    node.scrollIntoView();
    if (place === "timeline")
        byId("scroller").focus({preventScroll : true});
}

function enter(state)
{
    selection = state.selection;
    timeline?.follow(state.view);
    refresh();
    scrollToPlace(state.place);
}

let currentPlace = null, pendingAddress = null;

function writeAddress(method)
{
    clearTimeout(pendingAddress);
    pendingAddress = null;
    const address = addressOf({selection, view : timeline?.view, place : currentPlace});
    if (address !== (location.hash || "#"))
        history[method](null, "", address);
}

// For zooming and stepping, which Back passes over. Browsers refuse many changes of the address in a row.
function noteAddress()
{
    currentPlace = "timeline";
    clearTimeout(pendingAddress);
    pendingAddress = setTimeout(() => writeAddress("replaceState"), 200);
}

// Goes to a state as a link would. With `isStep`, Back passes over it.
function go(state, isStep = false)
{
    if (pendingAddress && !isStep)
        writeAddress("replaceState");
    const section = document.activeElement?.closest("section, #dock");
    currentPlace = state.place ?? (section?.id === "dock" ? "timeline" : section?.id) ?? currentPlace;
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
function addressLink(text, stateOf)
{
    const renew = event => event.currentTarget.href = addressOf(stateOf());
    const click = event => {
        if (event.ctrlKey || event.metaKey || event.shiftKey)
            return;
        event.preventDefault();
        go(stateOf());
    };
    return element("a", {href : addressOf(stateOf()), pointerenter : renew, focus : renew, click}, text);
}

// Sets a facet, or takes it away if it is set so. Other facets stay while some task has them all.
function toggleFacet(facet, value, place)
{
    if (selection[facet] === value)
        return dropFacet(facet);
    const facets = {...pick(selection, FACETS), [facet] : value};
    const next = !timeline || timeline.hasTaskIn(facets) ? facets : {[facet] : value};
    const item = timeline?.selected;
    const keepsItem = !TIME_FACETS.includes(facet) && item?.type === TASK && timeline.facetTest(next)(item);
    go({
        selection : {...next, ...(keepsItem ? pick(selection, ITEMS) : {})},
        view : timeline?.viewAfter(next),
        place
    });
}

function dropFacet(facet)
{
    const next = without(selection, facet);
    go({selection : next, view : timeline?.viewAfter(next)});
}

function clearSelection()
{
    go({selection : {}, view : timeline?.viewAfter({})});
}

// A name that selects its subject. Iterations and regions are seen best in the timeline, so they lead there.
function facetLink(facet, value, text = value, className = "link")
{
    const isChosen = selection[facet] === value;
    const place = timeline && [ "iteration", "region" ].includes(facet) ? "timeline" : undefined;
    return element("button", {
        class : className,
        "aria-pressed" : isChosen,
        title : `${isChosen ? "Deselect" : "Select"} this ${facet}`,
        click : () => toggleFacet(facet, value, place)
    },
                   text);
}

// "stage 2, kernel dgemm"
function facetWords(facets)
{
    return Object.entries(pick(selection, facets)).map(pair => pair.join(" ")).join(", ");
}

function selectionChips()
{
    const chip = (label, value, click) =>
        element("button", {class : "chip", title : "Deselect", click}, label && `${label} `,
                element("b", {class : "name"}, value), " \u00d7");
    const chips =
        Object.entries(pick(selection, FACETS))
            .map(([ facet, value ]) => chip(facet === "value" ? "" : facet, value, () => dropFacet(facet)));
    if (timeline?.selected)
        chips.push(chip(selection.task ? "task" : "", selection.task ?? markTitle(timeline.selected),
                        () => timeline.select(null)));
    return [ chips, chips.length > 1 && linkButton("Clear", clearSelection) ];
}

function startSelection()
{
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
        if (event.key === "Escape" && Object.keys(selection).length)
            timeline?.selected ? timeline.select(null) : clearSelection();
    });
}
