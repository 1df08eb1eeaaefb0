// Parts of the page that are built anew whenever their key changes.

import {element, isPrinting, nodesOf} from "./dom.js";
import {facetKey} from "./state.js";

/** @type {LivePart[]} */
const liveParts = [];

/** @param {() => Child} build @param {() => string} keyOf */
export function live(build, keyOf = facetKey) {
    const node = Object.assign(element("div", {class: "live"}), {rebuild: () => rebuild(part)});
    const part = {node, build, keyOf};
    liveParts.push(part);
    return node;
}

// The control that had the focus gets it back, if its like is there again.
/** @param {LivePart} part */
function rebuild(part) {
    const focused = part.node.contains(document.activeElement) ? document.activeElement : null;
    const likes = () => [...part.node.querySelectorAll(focused.tagName)].filter(node => node.textContent ===
                                                                                    focused.textContent);
    const place = focused && likes().indexOf(focused);
    part.key = part.keyOf();
    part.node.replaceChildren();
    for (const child of nodesOf(part.build()))
        part.node.append(child);
    if (focused) /** @type {HTMLElement} */
        (likes()[place])?.focus({preventScroll: true});
}

// What the reader is using stays where it is in the window, whatever grows or shrinks above it.
export function refresh() {
    const anchor = document.activeElement?.closest("main .live:not(#dock *), #scroller");
    const top = anchor?.getBoundingClientRect().top;
    for (const part of liveParts)
        if (part.key !== part.keyOf())
            rebuild(part);
    document.documentElement.style.scrollPaddingTop = `${document.querySelector("nav").offsetHeight + 10}px`;
    if (anchor && !isPrinting())
        scrollBy(0, anchor.getBoundingClientRect().top - top);
}
