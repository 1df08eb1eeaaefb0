// The timeline's pointer, keys and details.
"use strict";
const assert = require("assert");
const {browser} = require("../browser.js");
const {sees, seesDetails, seesRange, seesText, standsOut} = require("../checks.js");

module.exports = {
    async pointer() {
        await browser.open("fork.html");
        await sees("textsOf('h2')",
                   ["Diagnosis", "Timeline", "Workers", "Kernels", "Iterations", "Regions", "Data"]);
        await sees("textsOf('#workers .bars > span')", ["CPU 0", "50.0%", "CPU 1", "60.0%"]);
        assert(await standsOut("long", "CPU 1", 7) && await standsOut("long", "critical path", 7));
        await sees("pixelAt('CPU 0', 6)", "rgb(238, 240, 244)");
        await browser.clickAt("placeOf('CPU 1', 5)");
        await seesDetails({
            title: "long",
            badges: ["critical path"],
            Worker: "CPU 1",
            Start: "2.00 ms",
            Time: "6.00 ms",
            Size: "4.00 kB",
            Speed: "2.00 GFlop/s",
            Iteration: "7",
            Region: "solve/step"
        });
        await browser.clickAt("placeOf('CPU 0', 3.5)");
        await seesDetails({badges: [], "Submitted to ready": "2.00 ms", "Ready to start": "1.00 ms"});
        await browser.click("#details .link", "split, task 0");
        await seesDetails({title: "split"});
        await browser.clickAt("placeOf('ready tasks', 2.5)");
        await seesDetails({title: "1 ready task"});
        await browser.clickAt("placeOf('speed', 5)");
        await seesDetails({title: "2.00 GFlop/s"});
        await browser.clickAt("placeOf('CPU 0', 6)");
        await seesDetails({
            title: "idle gap",
            Time: "4.00 ms",
            "Next here": "join, task 3",
            "It was not ready": "4.00 ms",
            "Its last dependency": "long, task 1"
        });

        await browser.drag("placeOf('CPU 0', 6)", "placeOf('CPU 0', 2)");
        await seesRange(2, 6);
        await browser.drag("placeOf('CPU 0', 5)", "placeOf('CPU 0', 4)", "Shift");
        await seesRange(3, 7);
        await browser.click("#zoom-reset");
        await browser.turnWheel("placeOf('CPU 0', 0.01)", -30, "Ctrl");
        await seesRange(0, 7.07);
        await browser.click("#row-menu summary");
        await browser.click("#row-menu label", " speed");
        await sees("timeline.rows.map(row => row.name)",
                   ["critical path", "regions", "regions", "waits", "CPU 0", "CPU 1", "ready tasks"]);
        await sees("textsOf('#row-menu summary')", ["Rows (speed hidden)"]);
        await browser.click("#table-regions button.twisty");
        await sees("columnTexts('regions', 'region')", ["solve"]);
        await sees("flaws()", []);
    },

    async keys() {
        await browser.open("fork.html");
        await browser.hover("placeOf('CPU 0', 3.5)");
        await sees("textsOf('#tip')", ["short: 1.00 ms"]);
        for (const [key, begin, end] of [["+", 2.5, 7.5], ["Shift+ArrowRight", 3.75, 8.75], ["-", 0, 10]]) {
            await browser.press(key);
            await seesRange(begin, end);
            await sees("textsOf('#tip')", []);
        }
        const steps = [
            ["n", "split"], ["n", "long"], ["n", "join"], ["n", "join"], ["p", "long"], ["Escape", null],
            ["ArrowRight", "split"], ["ArrowRight", "short"], ["ArrowDown", "long"]
        ];
        await browser.click("#zoom-reset");
        for (const [key, title] of steps) {
            await browser.press(key);
            await seesDetails({title});
        }
        await browser.press("Escape");
        for (const place of ["#kernel-keys button", "#table-kernels .link"]) {
            await browser.click(place, "short");
            await browser.press("+");
            await seesRange(2.5, 7.5);
            await browser.press("0");
        }
        await browser.clickAt("placeOf('CPU 0', 3.5)");
        await browser.click("#zoom-reset");
        await browser.press("Enter");
        await seesRange(1, 6);
    },

    async details_stay_in_the_window() {
        for (const [file, width, worker] of [["fork.html", 1280, 1], ["sixteen.html", 1280, 15],
                                             ["sixteen.html", 700, 15]]) {
            await browser.open(file, {width});
            await browser.ask(`scrollBy(0, placeOf("CPU ${worker}", 5)[1] - innerHeight + 10)`);
            await browser.clickAt(`placeOf("CPU ${worker}", 5)`);
            await seesDetails({Worker: `CPU ${worker}`});
            await sees("selectionIsInSight()", true);
        }
        await browser.open("crowd.html");
        await browser.press(..."nnnnn");
        await seesText("shownDetails().Worker", /of rank 3$/);
        await sees("[byId('scroller').scrollTop > 0, selectionIsInSight()]", [true, true]);
    },

    // The path of spike is all of its 100 tasks. The last of sixteen is narrower than a pixel once zoomed
    // out.
    async path_by_mouse() {
        await browser.open("spike.html");
        await browser.click("#follow-path");
        const next = JSON.stringify(await browser.ask("middleOf('#path-next')"));
        for (let i = 0; i < 6; i++)
            await browser.clickAt(next);
        await seesDetails({path: "7 of 100"});
        await browser.click("#path-previous");
        await seesDetails({path: "6 of 100"});
        await browser.click("#path-last");
        await seesDetails({path: "100 of 100"});
        await browser.open("sixteen.html");
        const end = await browser.ask("timeline.end / 1e6");
        await browser.clickAt(`(([x, y]) => [x + 3, y])(placeOf("critical path", ${end}))`);
        await seesText("[shownDetails().title, shownDetails().path]", /^potrf,(\d+) of \1$/);
    },

    // No task of the second stage needs one of the first, so the run's own path has only the first.
    async stage_has_its_own_path() {
        await browser.open("chains.html");
        await browser.click(".findings a", "that pause");
        await seesRange(30, 150);
        await browser.click("#zoom-reset");
        await browser.click("#follow-path");
        await seesDetails({title: "factor", path: "1 of 60"});
        assert(!await standsOut("solve", "critical path", 140.5));
        await browser.click("#table-stages .link", "2");
        await seesText("textsOf('.findings p')[0]", /in 40 tasks/);
        await browser.click(".findings a", "the critical path");
        await seesDetails({title: "solve", path: "1 of 40", badges: ["critical path of stage 2"]});
        assert(await standsOut("solve", "critical path", 140.5));
        await browser.open("chains.html", {address: "#stage=2"});
        await browser.click("#follow-path");
        await browser.click("#path-last");
        await seesDetails({path: "40 of 40"});
    },

    // Rank 0's panel ends at 1 ms. Its message takes until 1.5 ms, and rank 1's panel, task 7, waits for it.
    async messages() {
        await browser.open("ranks.html");
        const lineIsDrawn = `(([x, y], [u, v]) => [-1, 0, 1].some(shift =>
            colourAt([(x + u) / 2 + shift, (y + v) / 2]) === "rgb(31, 98, 201)"))(inCanvas("messages", 1), inCanvas("messages", 1.5, 1))`;
        await sees(lineIsDrawn, false);
        await browser.clickAt("placeOf('messages', 1)");
        await seesDetails({
            title: "message from rank 0 to rank 1",
            Size: "8.00 kB",
            "Under way": "500 us",
            "Sent after": "panel, task 0",
            "Awaited by": "panel, task 7 on rank 1"
        });
        await sees(lineIsDrawn, true);
        const awaited = {"Waited for": "8.00 kB from rank 0", "Lacked only messages": "1.50 ms"};
        await browser.clickAt("placeOf('CPU 0', 2, 1)");
        await seesDetails({
            title: "panel",
            ...awaited,
            "Last dependency": "panel, task 0 on rank 0",
            "Fetching its data": undefined
        });
        await sees(lineIsDrawn, true);
        for (const worker of ["CPU 0", "CPU 1"]) {
            await browser.clickAt(`placeOf("${worker}", 0.5, 1)`);
            await seesDetails({title: "idle gap", ...awaited});
            await sees(lineIsDrawn, true);
        }
        await browser.click("#workers .link", "rank 1");
        await sees("timeline.rows.map(row => row.name)",
                   ["critical path", "Rank 1", "CPU 0", "CPU 1", "messages", "ready tasks"]);
        await sees("byId('rank').value", "1");
        await seesText("textsOf('#causes h3')", /in rank 1$/);
    },

    async merged() {
        await browser.open("page.html", {address: "#kernel=gemm"});
        assert(await standsOut("gemm", "CPU 9", 9000));
        await browser.clickAt("placeOf('CPU 5', 20000)");
        await seesText("shownDetails().title", /^\d+ tasks$/);
        await browser.click("figure.chosen .bins > button:last-of-type");
        await seesDetails({title: "gemm", Time: "2.19 ms"});
        await browser.click("#follow-path");
        await browser.click("#path-first");
        await seesDetails({title: "potrf", Iteration: "0"});
        await browser.click("#details .link", "0");
        await browser.click("#zoom-reset");
        assert(!await standsOut("gemm", "CPU 9", 9000) && await standsOut("gemm", "CPU 9", 500));
        await sees("flaws()", []);
        await browser.open("chains.html", {address: "#stage=2"});
        await browser.click("#follow-path");
        await browser.click("#path-last");
        await seesText("shownDetails().path", /60,000 of 60,000$/);
    },
};
