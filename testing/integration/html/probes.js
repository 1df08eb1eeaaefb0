// Uses a report as a reader would, and tells what the reader would see. in_browser.sh appends this to a page.

function answer(value)
{
    const escape = character => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
    const text = JSON.stringify(value).replace(/[<>&\u00a0]/g, escape);
    document.body.append(element("pre", {id : "answer"}, text));
}

function textsOf(selector)
{
    const nodes = [...document.querySelectorAll(selector) ].filter(node => node.checkVisibility());
    return nodes.map(node => node.textContent);
}

function shownDetails()
{
    const values = textsOf("#details dd");
    return {
        title : textsOf("#details b")[0] ?? null,
        badges : textsOf("#details .badge"),
        ...Object.fromEntries(textsOf("#details dt").map((term, i) => [term, values[i]]))
    };
}

function shownRange()
{
    return byId("range").value;
}

function pressKeys(...keys)
{
    for (const key of keys) {
        const options = {key : key.replace("Shift+", ""), shiftKey : key.startsWith("Shift+")};
        byId("scroller").dispatchEvent(new KeyboardEvent("keydown", options));
    }
}

// A place in the canvas, a little under the top of the named row.
function placeOf(name, milliseconds)
{
    const painter = timeline.painter, row = timeline.rows.find(row => row.name === name);
    return [ painter.left + painter.x(1e6 * milliseconds), painter.y(row) + 6 ];
}

function pointAt(type, place, options = {})
{
    const {left, top} = byId("canvas").getBoundingClientRect(),
                 Kind = type === "wheel" ? WheelEvent : PointerEvent;
    byId("canvas").dispatchEvent(
        new Kind(type, {clientX : left + place[0], clientY : top + place[1], bubbles : true, ...options}));
}

function drag(from, to, options)
{
    pointAt("pointerdown", from, options);
    pointAt("pointermove", to, options);
    pointAt("pointerup", to, options);
}

function clickOn(name, milliseconds)
{
    drag(placeOf(name, milliseconds), placeOf(name, milliseconds));
    return shownDetails();
}

function pixelAt(name, milliseconds)
{
    const canvas = byId("canvas"), copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    return `rgb(${copy.getImageData(...placeOf(name, milliseconds), 1, 1).data.slice(0, 3).join(", ")})`;
}

function kernelColours()
{
    const keys = [...document.querySelectorAll("#kernel-keys button") ];
    return Object.fromEntries(keys.map(key => [key.textContent, key.firstChild.style.backgroundColor]));
}

function overview()
{
    return {
        sections : textsOf("h2"),
        title : textsOf("h1")[0],
        notices : textsOf(".notice"),
        diagnosis : textsOf("#diagnosis li, #diagnosis > p"),
        rows : timeline?.rows.map(row => row.name) ?? null,
        bars : textsOf("#workers .bars > span"),
        histograms : textsOf("figcaption > *"),
        kernels : textsOf("#table-kernels .label"),
        regions : textsOf("#table-regions .label"),
        isTooWide : document.documentElement.scrollWidth > document.documentElement.clientWidth,
        background : getComputedStyle(document.body).backgroundColor,
        hasBadNumber : /NaN|Infinity|undefined|null/.test(document.querySelector("main").innerHTML),
        foreignElements : document.querySelectorAll("img, iframe, marquee, main script").length,
    };
}

// The rest is for html_sample's fork.

function useThePointer()
{
    const seen = {colours : kernelColours(), start : shownRange()};
    seen.pixels =
        [ pixelAt("CPU 1", 3), pixelAt("CPU 0", 3.1), pixelAt("CPU 0", 6), pixelAt("critical path", 3.5) ];
    pointAt("pointermove", placeOf("CPU 0", 3.5));
    seen.tip = textsOf("#tip");
    seen.long = clickOn("CPU 1", 5);
    seen.short = clickOn("CPU 0", 3.5);
    seen.ready = clickOn("ready tasks", 2.5).title;
    seen.idle = clickOn("CPU 0", 6).title;
    drag(placeOf("CPU 0", 6), placeOf("CPU 0", 2));
    seen.dragged = shownRange();
    drag(placeOf("CPU 0", 5), placeOf("CPU 0", 4), {shiftKey : true});
    seen.moved = shownRange();
    byId("zoom-reset").click();
    pointAt("wheel", placeOf("CPU 0", 0), {deltaY : -30});
    seen.scrolled = shownRange();
    pointAt("wheel", placeOf("CPU 0", 0), {deltaY : -30, ctrlKey : true});
    seen.wheeled = shownRange();
    document.querySelectorAll("#table-iterations .link")[1].click();
    seen.iteration = shownDetails().title;
    document.querySelector("#details .link").click();
    seen.dependency = shownDetails().title;
    document.querySelector("#table-regions button.twisty").click();
    seen.folded = textsOf("#table-regions .label");
    return seen;
}

function useTheKeys()
{
    const after = look => key => {
        pressKeys(key);
        return look();
    };
    const title = () => shownDetails().title;
    return {
        ranges : [ "+", "Shift+ArrowRight", "Shift+ArrowRight", "-", "+", "0" ].map(after(shownRange)),
        path : [ "n", "n", "n", "n", "p", "Escape" ].map(after(title)),
        steps : [ "ArrowRight", "ArrowRight", "ArrowDown", "ArrowLeft", "Escape" ].map(after(title)),
    };
}

// Milliseconds until the page was drawn, and for each frame on the way from the whole run to single tasks.
function timeFrames()
{
    const opened = performance.now(), frames = [];
    for (const key of [..."++++++++++++------------"]) {
        const begin = performance.now();
        pressKeys(key);
        createImageBitmap(byId("canvas")); // a canvas puts its drawing off until the picture is wanted
        frames.push(performance.now() - begin);
    }
    return [ opened, ...frames ];
}
