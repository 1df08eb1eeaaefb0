// Drives one headless Chromium as a reader would, with real pointer and key events, over its DevTools pipe.
// Anything that reaches the page's console, as a script error does, makes the next step fail.
"use strict";
const {spawn} = require("child_process"), fs = require("fs"), os = require("os"), path = require("path");
const {pathToFileURL} = require("url");

const PROBES = `data:text/javascript;base64,${fs.readFileSync(path.join(__dirname, "probes.js"), "base64")}`;
const MODIFIERS = {
    Ctrl: 2,
    Shift: 8
};

class Browser {
    async start() {
        this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "starprof-browser-"));
        const flags = [
            "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--disable-dev-shm-usage", "--remote-debugging-pipe", `--user-data-dir=${this.folder}`,
            ...(process.getuid() ? [] : ["--no-sandbox"])
        ];
        this.process = spawn("chromium", flags, {stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"]});
        this.ended = new Promise(resolve => this.process.on("close", resolve));
        this.calls = new Map();
        this.complaints = [];
        this.lastId = 0;
        let rest = "";
        this.process.stdio[4].setEncoding("utf8").on("data", text => {
            const messages = (rest + text).split("\0");
            rest = messages.pop();
            messages.forEach(message => this.receive(JSON.parse(message)));
        });
        this.ended.then(() => this.calls.forEach(call => call.reject(new Error("Chromium has ended"))));
        const {targetId} = await this.send("Target.createTarget", {url: "about:blank"});
        ({sessionId: this.session} = await this.send("Target.attachToTarget", {targetId, flatten: true}));
        await Promise.all(["Page", "Runtime", "Log"].map(domain => this.send(`${domain}.enable`)));
        await this.send("Emulation.setFocusEmulationEnabled", {enabled: true});
    }

    async stop() {
        this.session = undefined;
        await this.send("Browser.close").catch(() => {});
        await this.ended;
        fs.rmSync(this.folder, {recursive: true, force: true, maxRetries: 5});
    }

    receive({id, error, result, method, params}) {
        const call = this.calls.get(id);
        this.calls.delete(id);
        if (call)
            error ? call.reject(new Error(error.message)) : call.resolve(result);
        else if (method === "Page.loadEventFired")
            this.onLoad?.();
        else if (method === "Runtime.exceptionThrown")
            this.complaints.push(params.exceptionDetails.exception?.description);
        else if (method === "Runtime.consoleAPICalled" || method === "Log.entryAdded")
            this.complaints.push(JSON.stringify(params.entry?.text ?? params.args));
    }

    send(method, params = {}) {
        const id = ++this.lastId;
        this.process.stdio[3].write(JSON.stringify({id, method, params, sessionId: this.session}) + "\0");
        return new Promise((resolve, reject) => this.calls.set(id, {resolve, reject}));
    }

    // What an expression gives in the page, where it may use probes.js.
    async ask(expression) {
        const {result, exceptionDetails} =
            await this.send("Runtime.evaluate", {expression, returnByValue: true, awaitPromise: true});
        const complaint = this.complaints.splice(0)[0] ?? exceptionDetails?.exception.description;
        if (complaint)
            throw new Error(`${complaint}\n    at: ${expression.slice(0, 200)}`);
        return result.value;
    }

    async navigate(method, params) {
        const loaded = new Promise(resolve => this.onLoad = resolve);
        await this.send(method, params);
        await loaded;
    }

    async load(method, params) {
        await this.navigate(method, params);
        await this.ask(`import("${PROBES}").then(probes => void Object.assign(globalThis, probes))`);
        await this.ask("settled()");
    }

    // `address` is what follows the file's name, from "#" on.
    async open(file, {address = "", width = 1280, height = 720, scheme = "light"} = {}) {
        await this.navigate("Page.navigate", {url: "about:blank"});
        await this.send("Emulation.setDeviceMetricsOverride",
                        {width, height, deviceScaleFactor: 1, mobile: false});
        await this.send("Emulation.setEmulatedMedia",
                        {features: [{name: "prefers-color-scheme", value: scheme}]});
        await this.load("Page.navigate", {url: pathToFileURL(file) + address});
    }

    reload() {
        return this.load("Page.reload");
    }

    back() {
        return this.ask(`new Promise(resolve => {
            addEventListener("popstate", () => resolve(settled()), {once : true});
            history.back();
        })`);
    }

    mouse(type, [x, y], more = {}) {
        return this.send("Input.dispatchMouseEvent", {type, x, y, ...more});
    }

    // Finding a point may scroll the page, which hides the tip, and moves what the pointer meets a frame later.
    async find(point) {
        await this.ask(`settled().then(() => ${point}).then(settled)`);
        return this.ask(point);
    }

    // These take an expression for a point of the window, such as middleOf(...) or placeOf(...).
    async hover(point) {
        await this.mouse("mouseMoved", await this.find(point));
        await this.ask("settled()");
    }

    async drag(point, endPoint, modifier) {
        const from = await this.find(point), to = endPoint ? await this.ask(endPoint) : from;
        const held = {button: "left", clickCount: 1, modifiers: MODIFIERS[modifier]};
        await this.mouse("mouseMoved", from);
        await this.mouse("mousePressed", from, held);
        if (endPoint)
            await this.mouse("mouseMoved", to, held);
        await this.mouse("mouseReleased", to, held);
        await this.ask("settled()");
    }

    clickAt(point) {
        return this.drag(point);
    }

    // Both clicks hit one point of the window, whatever the first has moved there.
    async doubleClickAt(point) {
        const place = await this.find(point);
        for (const clickCount of [1, 2])
            for (const type of ["mousePressed", "mouseReleased"])
                await this.mouse(type, place, {button: "left", clickCount});
    }

    // Clicks the first element in sight of the selector that has this text, or the first of all.
    click(selector, text) {
        return this.clickAt(`middleOf(${JSON.stringify(selector)}, ${JSON.stringify(text)})`);
    }

    async turnWheel(point, deltaY, modifier) {
        await this.mouse("mouseWheel", await this.find(point),
                         {deltaX: 0, deltaY, modifiers: MODIFIERS[modifier]});
        await this.ask("settled()");
    }

    // As "n", "Escape" or "Shift+ArrowLeft".
    async press(...keys) {
        for (const name of keys) {
            const key = name.replace("Shift+", ""), modifiers = key === name ? 0 : MODIFIERS.Shift;
            const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
            await this.send(
                "Input.dispatchKeyEvent",
                {type: "keyDown", key, text, modifiers, windowsVirtualKeyCode: key === "Tab" ? 9 : 0});
            await this.send("Input.dispatchKeyEvent", {type: "keyUp", key, modifiers});
        }
    }

    async save(file, method, params) {
        fs.writeFileSync(file, (await this.send(method, params)).data, "base64");
    }
}

const browser = new Browser();

// Starts the browser for the steps, and makes the process fail if they do.
async function inBrowser(steps) {
    try {
        await browser.start();
        await steps();
        await browser.ask("true");
    } catch (error) {
        console.error(error);
        process.exitCode = 1;
    }
    await browser.stop();
}

module.exports = {
    browser,
    inBrowser
};

// node browser.js PAGE EXPRESSION prints what the expression gives there, as JSON.
// node browser.js PAGE[#ADDRESS] FILE.png [HEIGHT] takes a picture of the window, as for the manual.
if (require.main === module)
    inBrowser(async () => {
        const [page, wanted, height = 720] = process.argv.slice(2), [file, address] = page.split(/(?=#)/);
        const isPicture = wanted.endsWith(".png");
        await browser.send("Emulation.setScrollbarsHidden", {hidden: isPicture});
        await browser.open(file, {address, height: Number(height)});
        if (isPicture)
            await browser.save(wanted, "Page.captureScreenshot");
        else
            console.log(JSON.stringify(await browser.ask(wanted)));
    });
