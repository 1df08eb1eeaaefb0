// The selection, its address, and the charts that follow it.
"use strict";
const assert = require("assert");
const {browser} = require("../browser.js");
const {sees, seesChips, seesDetails, seesRange, seesText, standsOut} = require("../checks.js");

module.exports = {
    // Task 341 is wide's slow one, of 1.6 ms, and task 440 is other's.
    async kernel_leads_to_its_slowest_task() {
        await browser.open("stages.html");
        await sees("columnTexts('outliers', 'task').sort()", ["341", "440"]);
        await browser.click("#kernel-keys button", "wide");
        await sees("columnTexts('outliers', 'task')", ["341"]);
        await sees("textsOf('#table-kernels .chosen .link')", ["wide", "1.60 ms"]);
        await sees("textsOf('figure.chosen .name')", ["wide", "wide"]);
        const ways = [
            ["figure.chosen .bins > button:last-of-type"], ["figure.chosen .link", "max 1.60 ms"],
            ["#table-kernels .chosen .link", "1.60 ms"], ["#table-outliers .link", "341"],
            ["figure.chosen .dot[title*='1.60 ms']"]
        ];
        for (const way of ways) {
            await browser.click(...way);
            await seesChips("kernel wide", "task 341");
            await seesDetails({title: "wide", badges: ["outlier"], Time: "1.60 ms", Usual: "200 us"});
            await sees("selectionIsInSight()", true);
            await browser.back();
            await seesChips("kernel wide");
        }
    },

    // The axis of wide runs from 100 us to 1.6 ms, so each doubling takes a quarter of it.
    async histogram_has_ticks() {
        await browser.open("stages.html", {address: "#kernel=wide"});
        const places = selector => browser.ask(`inSight("figure.chosen:has(.bins) ${selector}").map(node => {
            const axis = node.closest("figure").querySelector(".bins").getBoundingClientRect(), box = node.getBoundingClientRect();
            return [node.textContent, Math.round(100 * (box.left + box.width / 2 - axis.left) / axis.width)];
        })`);
        assert.deepStrictEqual(await places(".ticks span"),
                               [["100 us", 0], ["200 us", 25], ["500 us", 58], ["1 ms", 83]]);
        assert.deepStrictEqual(await places(".quantile:not(.p99)"), [["median 200 us", 25]]);
    },

    async kinds_of_worker() {
        await browser.open("kinds.html");
        const colours = selector =>
            `inSight("figure ${selector}").map(node => getComputedStyle(node).backgroundColor)`;
        await sees("textsOf('figure .keys > span')", ["4 on CPU", "12 on CUDA"]);
        const [cpu, gpu] = await browser.ask(colours(".swatch"));
        assert.notStrictEqual(cpu, gpu);
        await sees(colours(".full span"), [gpu, cpu]);
        await browser.click("#table-iterations .link", "1");
        await sees("textsOf('figure .keys > span')", ["8 on CUDA"]);
        await sees(colours(".full span"), [gpu]);
    },

    async iteration_that_loses_most() {
        await browser.open("stages.html");
        await browser.click("#table-iterations th button", "idle");
        await sees("columnTexts('iterations', 'iteration')", ["2", "0", "1", "3"]);
        await sees("columnTexts('iterations', 'idle')", ["30.0 ms", "10.0 ms", "10.0 ms", "10.0 ms"]);
        await seesText("textsOf('#losses h3')", /30.0 ms, in iteration 2$/);
        await browser.click("#table-iterations .link", "2");
        await seesChips("iteration 2");
        await seesRange(18.8, 51.2);
        await seesText("document.elementFromPoint(640, 150).closest('section').id", /^timeline$/);
        assert(await standsOut("link", "CPU 0", 22.5));
        assert(!await standsOut("link", "CPU 0", 19.5) && !await standsOut("link", "CPU 0", 50.5));
        await sees("textsOf('#causes .keys span:not(.swatch)')",
                   ["executing 50.0%", "parallelism (dependencies) 50.0%"]);
        await seesText("textsOf('figcaption')", /^link10 of 40 tasks, max 3.00 ms/);
        await seesText("textsOf('#workers .bars > span')", /CPU 0,30.0 ms in 10 tasks,CPU 1,-/);
        await browser.click("#table-kernels .link", "wide");
        await seesChips("kernel wide");
    },

    async address_keeps_the_selection() {
        await browser.open("stages.html");
        await browser.click("#table-stages .link", "2");
        await seesText("textsOf('#diagnosis h3')",
                       /of stage 2's time,Stage 2,Where the workers' time went in stage 2/);
        await sees("textsOf('figure:has(.bins) .name').sort()", ["other", "wide"]);
        await browser.click("#table-regions .link", "set/up");
        await seesChips("region set\\\\/up");
        await browser.clickAt("placeOf('CPU 0', 21.5)");
        await browser.drag("placeOf('CPU 0', 10)", "placeOf('CPU 0', 30)");
        const isThere = async () => {
            await seesChips("region set\\\\/up", "task 20");
            await seesRange(10, 30);
            await sees("selectionIsInSight()", true);
        };
        await browser.ask(
            "new Promise(function wait(done) { /view=[19]/.test(location.hash) ? done() : setTimeout(wait, 50, done); })");
        const address = await browser.ask("location.hash");
        await browser.reload();
        await isThere();
        await browser.back();
        await seesChips("region set\\\\/up");
        await browser.back();
        await seesChips("stage 2");
        await browser.back();
        await seesChips();
        await browser.open("stages.html", {address});
        await isThere();
        await browser.press("Escape", "Escape");
        await seesChips();
        await browser.open("stages.html",
                           {address: "#kernel=gone&task=9999&stage=7&rank=x&gap=9.9&view=5_a&in=%"});
        await seesChips();
        await sees("flaws()", []);
    },

    async flames_cores_and_memory() {
        await browser.open("flames.html");
        await sees("textsOf('.flames button')",
                   ["outer 100.0%", "body 100.0%", "multiply 75.0%", "pack<T> 25.0%"]);
        await sees("textsOf('#libraries > span')", ["libblas.so"]);
        await browser.click(".flames button", "pack<T> 25.0%");
        await sees("inSight('.flames button').map(box => box.style.width)", ["100%", "100%", "100%"]);
        await browser.click("#kernel-keys button", "inner");
        await sees("textsOf('.flames button')", ["inner 100.0%", "body 100.0%", "pack<T> 100.0%"]);
        await seesText("textsOf('#functions p')", /10 samples: too few/);
        await browser.clickAt("placeOf('CPU 0', 50)");
        await seesDetails(
            {"Off its core": "20.0 ms", "On the device": "70.0 ms", "Submitted at": "solver.c:12"});
        await browser.clickAt("placeOf('off core', 50)");
        await seesDetails({title: "0.50 workers off their cores"});
        await browser.clickAt("placeOf('NUMA 0 to CUDA 0', 35)");
        await seesDetails({
            title: "fetched again",
            Data: "A(1,2)",
            Start: "20.0 ms",
            "Time, with queueing": "20.0 ms",
            Rate: "100 MB/s",
            "Behind other transfers": "10.0 ms"
        });
        await browser.clickAt("placeOf('CUDA 0 memory', 70)");
        await seesDetails({title: "3.00 MB allocated"});
        await sees("flaws()", []);
    },
};
