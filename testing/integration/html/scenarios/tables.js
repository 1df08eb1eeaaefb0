// What the tables say, and where their rows lead.
"use strict";
const assert = require("assert");
const fs = require("fs");
const {browser} = require("../browser.js");
const {sees, seesChips, seesText} = require("../checks.js");

// The cells of one column of a table in a text report, whose cells stand two spaces apart.
function textColumn(file, title, heading) {
    const table = fs.readFileSync(file, "utf8").split("\n\n").find(part => part.startsWith(`${title}\n`));
    const [headings, ...rows] = table.trim().split("\n").slice(1).map(line => line.trim().split(/ {2,}/));
    return rows.map(cells => cells[headings.indexOf(heading)]);
}

// Within the three digits that a table shows.
function assertShows(text, nanoseconds) {
    const [number, unit] = text.split(" "), shown = number * {ns: 1, us: 1e3, ms: 1e6, s: 1e9}[unit];
    assert(Math.abs(shown - nanoseconds) <= 0.0051 * shown, `${text} is not ${nanoseconds} ns`);
}

module.exports = {
    // Stage 1 is 30 tasks of 1 ms and 10 of 3 ms, all on one worker.
    async tables_follow_the_stage() {
        await browser.open("stages.html");
        await browser.ask("unfoldAll()");
        await browser.click("#table-stages .link", "1");
        await sees("textsOf('#table-kernels h3, #table-worker_time h3')",
                   ["Workers in stage 1", "Kernels in stage 1"]);
        await sees("['kernel', 'count', 'time', 'share'].flatMap(name => columnTexts('kernels', name))",
                   ["link", "40", "60.0 ms", "100.0%"]);
        await sees("columnTexts('worker_causes', 'executing').slice(0, 2)", ["100.0%", "0.0%"]);
        await sees("columnTexts('task_times', 'kernel')", ["link"]);
        await sees("textsOf('#table-regions h3')", ["Regions of the whole run"]);
        await browser.click("#table-stages .link", "2");
        await sees("columnTexts('kernels', 'count')", ["300", "300"]);
        await browser.click("#table-kernels .link", "1.60 ms");
        await seesChips("stage 2", "task 341");
        await browser.press("Escape", "Escape");
        await sees("[columnTexts('kernels', 'kernel').length, flaws()]", [3, []]);
    },

    async whole_rows_respond() {
        await browser.open("stages.html");
        await browser.click("#table-iterations td", "50.0 ms");
        await seesChips("iteration 3");
        await browser.press("Escape");
        await browser.click("#table-outliers td", "135 ms");
        await seesChips("task 341");
        await browser.click("#table-outliers .link", "other");
        await seesChips("kernel other");
    },

    // NAME.txt is a text report of the run of NAME.html.
    async one_clock() {
        for (const name of fs.readdirSync(".")
                 .filter(file => file.endsWith(".txt"))
                 .map(file => file.slice(0, -4))) {
            await browser.open(`${name}.html`);
            const tasksIn = (facet, value) =>
                `timeline.marks.filter(timeline.facetTest(${JSON.stringify({[facet]: value})}))`;
            const iterations = textColumn(`${name}.txt`, "Iterations", "iteration");
            assert(iterations.length > 1);
            for (const [i, start] of textColumn(`${name}.txt`, "Iterations", "start").entries()) {
                const first = await browser.ask(
                    `Math.min(...${tasksIn("iteration", iterations[i])}.map(mark => mark.begin))`);
                assertShows(start, first);
                assertShows((await browser.ask("columnTexts('iterations', 'start')"))[i], first);
            }
            const [region] = await browser.ask("columnTexts('region_work', 'region')");
            const last = await browser.ask(`Math.max(...${tasksIn("region", region)}.map(mark => mark.end))`);
            assertShows((await browser.ask("columnTexts('region_work', 'last end')"))[0], last);
            assertShows(textColumn(`${name}.txt`, "Tasks and work of regions", "last end")[0], last);
        }
    },

    async old_run_says_what_it_lacks() {
        await browser.open("old.html");
        await seesText("textsOf('#data .notice')", /without figures of memory.*starprof run --trace/);
        await browser.open("fresh.html");
        await sees("textsOf('#data .notice')", []);
    },
};
