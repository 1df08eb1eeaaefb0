// What every part of the page uses. Texts enter the page only through element(), as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function byId(id)
{
    return document.getElementById(id);
}

// Children may be nested in lists; those that are null or false are left out.
function nodesOf(...children)
{
    return children.flat(Infinity).filter(child => child !== null && child !== undefined && child !== false);
}

// A function among the attributes listens to the event of its name.
function element(tag, attributes, ...children)
{
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function")
            node.addEventListener(name, value);
        else if (value !== undefined)
            node.setAttribute(name, value);
    }
    for (const child of nodesOf(children))
        node.append(child);
    return node;
}

function sum(numbers)
{
    return numbers.reduce((total, number) => total + number, 0);
}

function largest(numbers)
{
    return numbers.reduce((most, number) => Math.max(most, number), 0);
}

// The first of the items with the highest score, if that is above 0.
function best(items, scoreOf)
{
    let found, highest = 0;
    for (const item of items) {
        const score = scoreOf(item);
        if (score > highest)
            [found, highest] = [ item, score ];
    }
    return found;
}

function clamp(number, least, most)
{
    return Math.max(least, Math.min(most, number));
}

// The first index in [0, count) of which the test holds, where it holds of all that follow; or the count.
function firstIndex(count, test)
{
    let low = 0;
    while (low < count) {
        const middle = (low + count) >> 1;
        if (test(middle))
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Three significant digits, as in the tables. Each unit is a thousand times the last.
function scaled(number, units)
{
    let unit = 0;
    for (; unit + 1 < units.length && Math.abs(number) >= 999.5; unit++)
        number /= 1000;
    const size = Math.abs(number), whole = size >= 99.95 || (!unit && Number.isInteger(number));
    return `${number.toFixed(whole ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const TIME_UNITS = [ "ns", "us", "ms", "s" ];

function nanoseconds(time)
{
    return scaled(Math.round(time), TIME_UNITS);
}

function seconds(time)
{
    return nanoseconds(time * 1e9);
}

// An instant in nanoseconds, with the digits that tell it from one that is `step` away.
function instant(time, step, unitOf = time)
{
    const unit = clamp(Math.floor(Math.log10(Math.max(Math.abs(unitOf), 1)) / 3), 0, 3);
    const digits = clamp(Math.ceil(3 * unit - Math.log10(Math.max(step, 1)) - 1e-9), 0, 9);
    return `${(time / 1000 ** unit).toFixed(digits)} ${TIME_UNITS[unit]}`;
}

function bytes(size)
{
    return scaled(size, [ "B", "kB", "MB", "GB", "TB" ]);
}

function flopRate(rate)
{
    return scaled(rate, [ "Flop/s", "kFlop/s", "MFlop/s", "GFlop/s", "TFlop/s", "PFlop/s" ]);
}

function flops(number)
{
    return scaled(number, [ "Flop", "kFlop", "MFlop", "GFlop", "TFlop", "PFlop" ]);
}

function percent(share)
{
    return Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "-";
}

function count(number, noun)
{
    return number.toLocaleString("en") + (noun ? ` ${noun}${number === 1 ? "" : "s"}` : "");
}

// The least of 1, 2, 5, 10, 20 and so on that is not below the number.
function roundStep(number)
{
    const power = 10 ** Math.floor(Math.log10(number));
    return power * ([ 1, 2, 5 ].find(factor => factor * power >= number) ?? 10);
}

function cssColour(colour)
{
    return "#" + (colour & 0xffffff).toString(16).padStart(6, "0");
}

function swatch(colour)
{
    return element("span", {class : "swatch", style : `background: ${colour}`});
}

// A list of [term, value]; a pair whose value is null or false is left out.
function facts(className, pairs)
{
    const fact = ([ term, value ]) => element("div", {}, element("dt", {}, term), element("dd", {}, value));
    return element("dl", {class : className}, pairs.filter(pair => pair[1]).map(fact));
}

function faint(...children)
{
    return element("p", {class : "faint"}, children);
}

function notice(text)
{
    return element("p", {class : "notice"}, text);
}

function remarkView(text)
{
    return text.startsWith("Warning") ? notice(text) : faint(text);
}

function linkButton(text, click, attributes = {})
{
    return element("button", {class : "link", click, ...attributes}, text);
}

function folded(summary, views)
{
    return views.length > 0 && element("details", {}, element("summary", {}, summary), views);
}

function addHeader(title, ...parts)
{
    document.querySelector("main").append(element("header", {}, element("h1", {}, title), parts));
}

// A section with no part is left out.
function addSection(heading, ...parts)
{
    const id = heading.toLowerCase().replaceAll(" ", "-"), section = element("section", {id}, parts);
    if (!section.childNodes.length)
        return;
    section.prepend(element("h2", {}, heading));
    document.querySelector("main").append(section);
    byId("sections").append(addressLink(heading, () => ({selection, place : id, view : timeline?.view})));
}

function isPrinting()
{
    return document.documentElement.classList.contains("printing");
}
