// Makes elements. Texts enter the page only through element(), as text nodes.

/** @param {string} id */
export function byId(id) {
    return document.getElementById(id);
}

// Children may be nested in lists; those that are null or false are left out.
/** @param {...Child} children */
export function nodesOf(...children) {
    return /** @type {any[]} */ (children).flat(Infinity).filter(child => child !== null &&
                                                                     child !== undefined && child !== false);
}

// A function among the attributes listens to the event of its name.
/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function")
            node.addEventListener(name, value);
        else if (value !== undefined)
            node.setAttribute(name, String(value));
    }
    for (const child of nodesOf(children))
        node.append(child);
    return node;
}

/** @param {number} colour */
export function cssColour(colour) {
    return "#" + (colour & 0xffffff).toString(16).padStart(6, "0");
}

/** @param {string} colour */
export function swatch(colour) {
    return element("span", {class: "swatch", style: `background: ${colour}`});
}

// A list of [term, value]; a pair whose value is null or false is left out.
/** @param {string} className @param {Fact[]} pairs */
export function facts(className, pairs) {
    const fact = ([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value));
    return element("dl", {class: className}, pairs.filter(([, value]) => value).map(fact));
}

/** @param {...Child} children */
export function faint(...children) {
    return element("p", {class: "faint"}, children);
}

/** @param {string} text */
export function notice(text) {
    return element("p", {class: "notice"}, text);
}

/** @param {string} text */
export function remarkView(text) {
    return text.startsWith("Warning") ? notice(text) : faint(text);
}

/** @param {Child} text @param {(event: MouseEvent) => void} click @param {Attributes} attributes */
export function linkButton(text, click, attributes = {}) {
    return element("button", {class: "link", click, ...attributes}, text);
}

/** @param {string} summary @param {Child[]} views */
export function folded(summary, views) {
    return views.length > 0 && element("details", {}, element("summary", {}, summary), views);
}

export function isPrinting() {
    return document.documentElement.classList.contains("printing");
}

/** @param {Event} event */
export function targetOf(event) {
    return /** @type {HTMLElement} */ (event.target);
}
