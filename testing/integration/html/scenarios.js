// What a reader does with a page, and must see then. html_sample.c describes the made-up runs.
//
//   node scenarios.js NAME...    runs those scenarios in one browser, on the pages in the current folder
"use strict";
const assert = require("assert"), fs = require("fs"), {execFileSync} = require("child_process");
const {inBrowser} = require("./browser.js");

let browser;

async function sees(expression, expected)
{
    assert.deepStrictEqual(await browser.ask(expression), expected);
}

async function seesText(expression, pattern)
{
    assert.match(String(await browser.ask(expression)), pattern);
}

// Those of the details that are named.
async function seesDetails(expected)
{
    const details = await browser.ask("shownDetails()");
    assert.deepStrictEqual(Object.fromEntries(Object.keys(expected).map(key => [key, details[key]])),
                           expected);
}

async function seesRange(begin, end)
{
    const range = await browser.ask("shownRange()"), slack = (end - begin) / 50;
    assert(Math.abs(range[0] - begin) < slack && Math.abs(range[1] - end) < slack,
           `${range} is not ${begin},${end}`);
}

// The picture has the factors of a JSON report.
async function seesAccountOf({analysis : {efficiency}})
{
    const shown = await browser.ask("shownAccount()");
    for (const name of ["serial", "parallelism", "runtime", "computing", "kernel_speed", "overall"]) {
        const keeps = name === "overall" ? efficiency.overall : efficiency.factors[name];
        if (keeps === null)
            assert.strictEqual(shown[name].figure, "not known");
        else
            assert(Math.abs(parseFloat(shown[name].figure) - 100 * keeps) < 0.051, `${name} keeps ${keeps}`);
    }
}

async function standsOut(kernel, ...place)
{
    return (await browser.ask(`pixelAt(...${JSON.stringify(place)}) === kernelColours()["${kernel}"]`));
}

const seesChips = (...chips) => sees("textsOf('.chip').map(text => text.slice(0, -2))", chips);

const scenarios = {
    async pointer() {
        await browser.open("fork.html");
        await sees("textsOf('h2')",
                   [ "Diagnosis", "Timeline", "Workers", "Kernels", "Iterations", "Regions" ]);
        await sees("textsOf('#workers .bars > span')", [ "CPU 0", "50.0%", "CPU 1", "60.0%" ]);
        assert(await standsOut("long", "CPU 1", 7) && await standsOut("long", "critical path", 7));
        await sees("pixelAt('CPU 0', 6)", "rgb(238, 240, 244)");
        await browser.clickAt("placeOf('CPU 1', 5)");
        await seesDetails({
            title : "long",
            badges : [ "critical path" ],
            Worker : "CPU 1",
            Start : "2.00 ms",
            Time : "6.00 ms",
            Data : "4.00 kB",
            Speed : "2.00 GFlop/s",
            Iteration : "7",
            Region : "solve/step"
        });
        await browser.clickAt("placeOf('CPU 0', 3.5)");
        await seesDetails({badges : [], "Submitted to ready" : "2.00 ms", "Ready to start" : "1.00 ms"});
        await browser.click("#details .link", "split, task 0");
        await seesDetails({title : "split"});
        await browser.clickAt("placeOf('ready tasks', 2.5)");
        await seesDetails({title : "1 ready task"});
        await browser.clickAt("placeOf('speed', 5)");
        await seesDetails({title : "2.00 GFlop/s"});
        await browser.clickAt("placeOf('CPU 0', 6)");
        await seesDetails({
            title : "idle gap",
            Time : "4.00 ms",
            "Next here" : "join, task 3",
            "It was not ready" : "4.00 ms",
            "Its last dependency" : "long, task 1"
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
                   [ "critical path", "regions", "regions", "waits", "CPU 0", "CPU 1", "ready tasks" ]);
        await sees("textsOf('#row-menu summary')", [ "Rows (speed hidden)" ]);
        await browser.click("#table-regions button.twisty");
        await sees("columnTexts('regions', 'region')", [ "solve" ]);
        await sees("flaws()", []);
    },

    async keys() {
        await browser.open("fork.html");
        await browser.hover("placeOf('CPU 0', 3.5)");
        await sees("textsOf('#tip')", [ "short: 1.00 ms" ]);
        for (const [key, begin, end] of [[ "+", 2.5, 7.5 ], [ "Shift+ArrowRight", 3.75, 8.75 ],
                                         [ "-", 0, 10 ]]) {
            await browser.press(key);
            await seesRange(begin, end);
            await sees("textsOf('#tip')", []);
        }
        const steps = [
            [ "n", "split" ], [ "n", "long" ], [ "n", "join" ], [ "n", "join" ], [ "p", "long" ],
            [ "Escape", null ], [ "ArrowRight", "split" ], [ "ArrowRight", "short" ], [ "ArrowDown", "long" ]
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

    // Task 341 is wide's slow one, of 1.6 ms, and task 440 is other's.
    async kernel_leads_to_its_slowest_task() {
        await browser.open("stages.html");
        await sees("columnTexts('outliers', 'task').sort()", [ "341", "440" ]);
        await browser.click("#kernel-keys button", "wide");
        await sees("columnTexts('outliers', 'task')", [ "341" ]);
        await sees("textsOf('#table-kernels .chosen .link')", [ "wide", "1.60 ms" ]);
        await sees("textsOf('figure.chosen .name')", [ "wide", "wide" ]);
        const ways = [
            [ "figure.chosen .bins > button:last-of-type" ], [ "figure.chosen .link", "max 1.60 ms" ],
            [ "#table-kernels .chosen .link", "1.60 ms" ], [ "#table-outliers .link", "341" ],
            [ "figure.chosen .dot[title*='1.60 ms']" ]
        ];
        for (const way of ways) {
            await browser.click(...way);
            await seesChips("kernel wide", "task 341");
            await seesDetails({title : "wide", badges : [ "outlier" ], Time : "1.60 ms", Usual : "200 us"});
            await sees("selectionIsInSight()", true);
            await browser.back();
            await seesChips("kernel wide");
        }
    },

    // The axis of wide runs from 100 us to 1.6 ms, so each doubling takes a quarter of it.
    async histogram_has_ticks() {
        await browser.open("stages.html", {address : "#kernel=wide"});
        const places = selector => browser.ask(`inSight("figure.chosen:has(.bins) ${selector}").map(node => {
            const axis = node.closest("figure").querySelector(".bins").getBoundingClientRect(), box = node.getBoundingClientRect();
            return [node.textContent, Math.round(100 * (box.left + box.width / 2 - axis.left) / axis.width)];
        })`);
        assert.deepStrictEqual(await places(".ticks span"),
                               [ [ "100 us", 0 ], [ "200 us", 25 ], [ "500 us", 58 ], [ "1 ms", 83 ] ]);
        assert.deepStrictEqual(await places(".quantile:not(.p99)"), [ [ "median 200 us", 25 ] ]);
    },

    async kinds_of_worker() {
        await browser.open("kinds.html");
        const colours = selector =>
            `inSight("figure ${selector}").map(node => getComputedStyle(node).backgroundColor)`;
        await sees("textsOf('figure .keys > span')", [ "4 on CPU", "12 on CUDA" ]);
        const [cpu, gpu] = await browser.ask(colours(".swatch"));
        assert.notStrictEqual(cpu, gpu);
        await sees(colours(".full span"), [ gpu, cpu ]);
        await browser.click("#table-iterations .link", "1");
        await sees("textsOf('figure .keys > span')", [ "8 on CUDA" ]);
        await sees(colours(".full span"), [ gpu ]);
    },

    // No task of the second stage needs one of the first, so the run's own path has only the first.
    async stage_has_its_own_path() {
        await browser.open("chains.html");
        await browser.click(".findings a", "that pause");
        await seesRange(30, 150);
        await browser.click("#zoom-reset");
        await browser.click("#follow-path");
        await seesDetails({title : "factor", path : "1 of 60"});
        assert(!await standsOut("solve", "critical path", 140.5));
        await browser.click("#table-stages .link", "2");
        await seesText("textsOf('.findings p')[0]", /in 40 tasks/);
        await browser.click(".findings a", "the critical path");
        await seesDetails({title : "solve", path : "1 of 40", badges : [ "critical path of stage 2" ]});
        assert(await standsOut("solve", "critical path", 140.5));
        await browser.open("chains.html", {address : "#stage=2"});
        await browser.click("#follow-path");
        await browser.click("#path-last");
        await seesDetails({path : "40 of 40"});
    },

    async iteration_that_loses_most() {
        await browser.open("stages.html");
        await browser.click("#table-iterations th button", "idle");
        await sees("columnTexts('iterations', 'iteration')", [ "2", "0", "1", "3" ]);
        await sees("columnTexts('iterations', 'idle')", [ "30.0 ms", "10.0 ms", "10.0 ms", "10.0 ms" ]);
        await seesText("textsOf('#losses h3')", /30.0 ms, in iteration 2$/);
        await browser.click("#table-iterations .link", "2");
        await seesChips("iteration 2");
        await seesRange(18.8, 51.2);
        await seesText("document.elementFromPoint(640, 150).closest('section').id", /^timeline$/);
        assert(await standsOut("link", "CPU 0", 22.5));
        assert(!await standsOut("link", "CPU 0", 19.5) && !await standsOut("link", "CPU 0", 50.5));
        await sees("textsOf('#causes .keys span:not(.swatch)')",
                   [ "executing 50.0%", "parallelism (dependencies) 50.0%" ]);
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
        await sees("textsOf('figure:has(.bins) .name').sort()", [ "other", "wide" ]);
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
                           {address : "#kernel=gone&task=9999&stage=7&rank=x&gap=9.9&view=5_a&in=%"});
        await seesChips();
        await sees("flaws()", []);
    },

    async findings_link_to_their_evidence() {
        for (const file of ["stages.html", "spike.html", "ranks.html", "fork.html"]) {
            await browser.open(file);
            const counts =
                await browser.ask("inSight('.findings li').map(item => item.querySelectorAll('a').length)");
            assert(counts.length && counts.every(Boolean), `${file} has a finding with no link`);
            for (const words of await browser.ask("textsOf('.findings a')")) {
                await browser.click(".findings a", words);
                await sees(
                    `(({top}) => top >= 0 && top < innerHeight - 50)(byId(stateOfAddress().place).getBoundingClientRect())`,
                    true);
                await browser.back();
            }
        }
        await browser.click(".findings a", "the critical path");
        await seesDetails({title : "split", path : "1 of 3"});
        await browser.open("pinned.html");
        await browser.click(".findings a", "a worker that is idle beside ready tasks");
        await seesDetails({title : "idle gap", Worker : "CPU 0", Time : "40.0 ms"});
        await browser.open("tiny.html");
        await browser.click(".findings a", "a typical task");
        await seesDetails({"Runtime around it" : "20.0 us"});
        await browser.open("crowd.html");
        await browser.click(".findings a", "a worker that is idle for lack of a message");
        await seesText("[shownDetails().title, shownDetails()['Waited for']]", /^idle gap,8.00 kB from rank/);
        await browser.open("spike.html");
        await sees("textsOf('.findings a').slice(1, 3)", [ "the worst task", "work" ]);
        await browser.click(".findings a", "the worst task");
        await seesDetails({badges : [ "critical path", "outlier" ], Start : "1.0500 s", Time : "30.0 ms"});
    },

    async details_stay_in_the_window() {
        for (const [file, width, worker] of [[ "fork.html", 1280, 1 ], [ "sixteen.html", 1280, 15 ],
                                             [ "sixteen.html", 700, 15 ]]) {
            await browser.open(file, {width});
            await browser.ask(`scrollBy(0, placeOf("CPU ${worker}", 5)[1] - innerHeight + 10)`);
            await browser.clickAt(`placeOf("CPU ${worker}", 5)`);
            await seesDetails({Worker : `CPU ${worker}`});
            await sees("selectionIsInSight()", true);
        }
        await browser.open("crowd.html");
        await browser.press(..."nnnnn");
        await seesText("shownDetails().Worker", /of rank 3$/);
        await sees("[byId('scroller').scrollTop > 0, selectionIsInSight()]", [ true, true ]);
    },

    // The path of spike is all of its 100 tasks. The last of sixteen is narrower than a pixel once zoomed
    // out.
    async path_by_mouse() {
        await browser.open("spike.html");
        await browser.click("#follow-path");
        const next = JSON.stringify(await browser.ask("middleOf('#path-next')"));
        for (let i = 0; i < 6; i++)
            await browser.clickAt(next);
        await seesDetails({path : "7 of 100"});
        await browser.click("#path-previous");
        await seesDetails({path : "6 of 100"});
        await browser.click("#path-last");
        await seesDetails({path : "100 of 100"});
        await browser.open("sixteen.html");
        const end = await browser.ask("timeline.end / 1e6");
        await browser.clickAt(`(([x, y]) => [x + 3, y])(placeOf("critical path", ${end}))`);
        await seesText("[shownDetails().title, shownDetails().path]", /^potrf,(\d+) of \1$/);
    },

    // Rank 0's panel ends at 1 ms. Its message takes until 1.5 ms, and rank 1's panel, task 7, waits for it.
    async messages() {
        await browser.open("ranks.html");
        const lineIsDrawn = `(([x, y], [u, v]) => [-1, 0, 1].some(shift =>
            colourAt([(x + u) / 2 + shift, (y + v) / 2]) === "rgb(31, 98, 201)"))(inCanvas("messages", 1), inCanvas("messages", 1.5, 1))`;
        await sees(lineIsDrawn, false);
        await browser.clickAt("placeOf('messages', 1)");
        await seesDetails({
            title : "message from rank 0 to rank 1",
            Data : "8.00 kB",
            "Under way" : "500 us",
            "Sent after" : "panel, task 0",
            "Awaited by" : "panel, task 7 on rank 1"
        });
        await sees(lineIsDrawn, true);
        const awaited = {"Waited for" : "8.00 kB from rank 0", "Lacked only messages" : "1.50 ms"};
        await browser.clickAt("placeOf('CPU 0', 2, 1)");
        await seesDetails({
            title : "panel",
            ...awaited,
            "Last dependency" : "panel, task 0 on rank 0",
            "Fetching its data" : undefined
        });
        await sees(lineIsDrawn, true);
        for (const worker of ["CPU 0", "CPU 1"]) {
            await browser.clickAt(`placeOf("${worker}", 0.5, 1)`);
            await seesDetails({title : "idle gap", ...awaited});
            await sees(lineIsDrawn, true);
        }
        await browser.click("#workers .link", "rank 1");
        await sees("timeline.rows.map(row => row.name)",
                   [ "critical path", "Rank 1", "CPU 0", "CPU 1", "messages", "ready tasks" ]);
        await sees("byId('rank').value", "1");
        await seesText("textsOf('#causes h3')", /in rank 1$/);
    },

    async narrow_window_and_paper() {
        await browser.open("stages.html",
                           {width : 700, address : "#stage=1&iteration=2&kernel=link&task=25&in=timeline"});
        await sees("[selectionIsInSight(), inSight('nav a, .chip, #timeline h2').filter(isCovered).length]",
                   [ true, 0 ]);
        await browser.open("ranks.html", {width : 700, scheme : "dark"});
        await sees("flaws()", []);
        await sees("getComputedStyle(document.body).backgroundColor", "rgb(18, 21, 26)");
        const cells = () => browser.ask("unfoldAll(), [...new Set(textsOf('td'))].filter(Boolean).sort()");
        await browser.open("long.html");
        const all = await cells();
        for (const width of [700, 420]) {
            await browser.open("long.html", {width});
            await sees("flaws()", []);
            assert.deepStrictEqual(await cells(), all);
        }
        const groups = await browser.ask(
            "inSight('#table-kernels table').map(table => table.rows[1].cells[0].textContent)");
        assert(groups.length > 1 && groups.every(name => name.startsWith("a_kernel")), `${groups}`);

        await browser.open("long.html", {scheme : "dark"});
        await browser.save("long.pdf", "Page.printToPDF");
        const printed =
            execFileSync("pdftotext", [ "-raw", "long.pdf", "-" ], {encoding : "utf8"}).replace(/\s/g, "");
        assert.deepStrictEqual(all.filter(text => !printed.includes(text.replace(/\s/g, ""))), []);
        await sees("[inSight('details[open]').length, overflows()]", [ 0, [] ]);
    },

    // Two workers run a chain for 60 ms, and after a pause tasks that are all free.
    async account_opens_the_page() {
        const shown = () => browser.ask("shownAccount()");
        await browser.open("fork.html");
        await sees("document.querySelector('main section .live').contains(byId('account'))", true);
        // Of two workers' 10 ms, 11 ms are in kernels.
        const {overall, kernel_speed} = await shown();
        assert.deepStrictEqual([ overall.figure, overall.left ], [ "55.0%", 55 ]);
        assert.deepStrictEqual([ kernel_speed.figure, kernel_speed.words ],
                               [ "not known", "kernel_speed is not known" ]);

        await browser.open("stages.html", {address : "#stage=1"});
        await seesText("textsOf('#account h3')", /of stage 1's time/);
        const {parallelism} = await shown();
        assert.deepStrictEqual([ parallelism.figure, parallelism.left, parallelism.lost ],
                               [ "50.0%", 50, 50 ]);
        assert.match(parallelism.words, /^parallelism keeps 50.0%, and loses time to too few ready tasks/);
        await browser.press("Escape");
        await seesText("textsOf('#account h3')", /of the run's time/);

        await browser.open("fork.html", {width : 700, scheme : "dark"});
        await sees("[inSight('#account .bar, #account .bars > span').filter(isCovered).length, flaws()]",
                   [ 0, [] ]);
    },

    async flames_cores_and_memory() {
        await browser.open("flames.html");
        await sees("textsOf('.flames button')",
                   [ "outer 100.0%", "body 100.0%", "multiply 75.0%", "pack<T> 25.0%" ]);
        await sees("textsOf('#libraries > span')", [ "libblas.so" ]);
        await browser.click(".flames button", "pack<T> 25.0%");
        await sees("inSight('.flames button').map(box => box.style.width)", [ "100%", "100%", "100%" ]);
        await browser.click("#kernel-keys button", "inner");
        await sees("textsOf('.flames button')", [ "inner 100.0%", "body 100.0%", "pack<T> 100.0%" ]);
        await seesText("textsOf('#functions p')", /10 samples: too few/);
        await browser.clickAt("placeOf('CPU 0', 50)");
        await seesDetails(
            {"Off its core" : "20.0 ms", "On the device" : "70.0 ms", "Submitted at" : "solver.c:12"});
        await browser.clickAt("placeOf('off core', 50)");
        await seesDetails({title : "0.50 workers off their cores"});
        await browser.clickAt("placeOf('NUMA 0 to CUDA 0', 35)");
        await seesDetails({
            title : "fetched again",
            Data : "A(1,2)",
            Start : "20.0 ms",
            "Time, with queueing" : "20.0 ms",
            Rate : "100 MB/s",
            "Behind other transfers" : "10.0 ms"
        });
        await browser.clickAt("placeOf('CUDA 0 memory', 70)");
        await seesDetails({title : "3.00 MB allocated"});
        await sees("flaws()", []);
    },

    async names_stay_text() {
        const names = JSON.parse(fs.readFileSync("names.json", "utf8")), sorted = [...names ].sort();
        await browser.open("names.html");
        await sees("columnTexts('regions', 'region')", names);
        await sees("columnTexts('kernels', 'kernel').sort()", sorted);
        await sees("[textsOf('h1')[0], textsOf('#workers .bars > span')[0]]", [ names[0], names[0] ]);
        for (const [i, title] of names.entries()) {
            await browser.clickAt(`placeOf("critical path", ${i + 0.5})`);
            await seesDetails({title});
            await browser.ask("byId('details').querySelector('.link').click()");
            await sees("[stateOfAddress().selection.kernel, textsOf('.chip b')[0]]", [ title, title ]);
            await browser.ask(`inSight("#table-regions .link")[${i}].click()`);
            await sees("timeline.marks.filter(mark => !mark.isDim).map(numberOf)", [ i ]);
            await browser.press("Escape", "Escape");
        }
        await sees("flaws()", []);
    },

    async edge_cases() {
        await browser.open("empty.html");
        await seesText("textsOf('#diagnosis .faint')", /no task/);
        await sees("[textsOf('h2').includes('Timeline'), flaws()]", [ false, [] ]);
        await browser.open("instant.html");
        await browser.press("n", "ArrowRight", "Enter", "+", "-");
        await seesDetails({Time : "0 ns"});
        await sees("flaws()", []);
        await assert.rejects(browser.open("broken.html"), /missing is not defined/);
    },

    async merged() {
        await browser.open("page.html", {address : "#kernel=gemm"});
        assert(await standsOut("gemm", "CPU 9", 9000));
        await browser.clickAt("placeOf('CPU 5', 20000)");
        await seesText("shownDetails().title", /^\d+ tasks$/);
        await browser.click("figure.chosen .bins > button:last-of-type");
        await seesDetails({title : "gemm", Time : "2.19 ms"});
        await browser.click("#follow-path");
        await browser.click("#path-first");
        await seesDetails({title : "potrf", Iteration : "0"});
        await browser.click("#details .link", "0");
        await browser.click("#zoom-reset");
        assert(!await standsOut("gemm", "CPU 9", 9000) && await standsOut("gemm", "CPU 9", 500));
        await sees("flaws()", []);
        await browser.open("chains.html", {address : "#stage=2"});
        await browser.click("#follow-path");
        await browser.click("#path-last");
        await seesText("shownDetails().path", /60,000 of 60,000$/);
    },

    // The rest are real runs. figures.json is the JSON report of the same.
    async traced() {
        const figures = JSON.parse(fs.readFileSync("figures.json", "utf8"));
        await browser.open("traced.html", {width : 700});
        await sees("columnTexts('kernels', 'kernel')", figures.kernels.map(kernel => kernel.name));
        await sees("textsOf('.findings li > p:first-child')",
                   figures.analysis.findings.map(finding => finding.text));
        await seesAccountOf(figures);
        await browser.click("#table-iterations .link", "4");
        await browser.press("ArrowRight");
        await seesDetails({title : "dpotrf", Iteration : "4"});
        await sees("flaws()", []);
        await seesText("textsOf('#table-worker_time p')",
                       /Efficiency is .*Executing.* is the share of the makespan/);
        await browser.open("part.html");
        await seesText("textsOf('header p')", /This is a part of the run: the tasks that ended from/);
        await browser.press("n");
        await browser.click("#path-last");
        await seesChips(`task ${fs.readFileSync("last_task", "utf8").trim()}`);
    },

    async untraced() {
        const figures = JSON.parse(fs.readFileSync("untraced.json", "utf8"));
        await browser.open("untraced.html");
        await sees("columnTexts('kernels', 'kernel')", figures.kernels.map(kernel => kernel.name));
        await sees("columnTexts('regions', 'region')", figures.regions.map(region => region.path.at(-1)));
        await seesText("textsOf('#diagnosis p')", /starprof run --trace/);
        await seesAccountOf(figures);
        await browser.click("#table-region_work .link");
        await sees("[inSight('#table-regions .chosen').length, flaws()]", [ 1, [] ]);
    },

    // The kernel split spends three quarters of its time in heavy, and the rest in light.
    async sampled() {
        await browser.open("page.html");
        await browser.click("#functions .keys button", "split");
        await seesChips("kernel split");
        await seesText("textsOf('.flames button')", /^split 100.0%,.*heavy 7\d.\d%,.*light 2\d.\d%/);
        await seesText("textsOf('#libraries > span')", /sampled_solver/);
        await sees("flaws()", []);
    },

    async two_ranks() {
        await browser.open("page.html");
        await sees("timeline.rows.map(row => row.name).filter(name => /^(Rank|CPU 0$|messages)/.test(name))",
                   [ 0, 1 ].flatMap(rank => [`Rank ${rank}`, "CPU 0", "messages"]));
        await browser.ask("timeline.select(best(timeline.consumers.values(), mark => mark.awaited[1]))");
        const details = await browser.ask("shownDetails()"), other = 1 - Number(details.Worker.at(-1));
        assert.strictEqual(details["Waited for"], `51.2 kB from rank ${other}`);
        assert.match(details["Last dependency"], new RegExp(`^d(trsm|potrf), task \\d+ on rank ${other}$`));
        await sees("flaws()", []);
    },

    async diff() {
        const figures = JSON.parse(fs.readFileSync("diff.json", "utf8"));
        await browser.open("diff.html", {width : 700});
        await sees("columnTexts('kernels', 'kernel')", figures.kernels.map(kernel => kernel.name));
        const verdict = await browser.ask("textsOf('.findings p')[0]");
        assert(fs.readFileSync("diff.txt", "utf8").replace(/\s+/g, " ").includes(`Comparison ${verdict}`),
               verdict);
        await sees("textsOf('h1')", [ "starprof diff profile/run-1 profile/run-2" ]);
        await browser.click("#table-kernels .link", "dgemm");
        await browser.reload();
        await sees("[textsOf('#table-kernels .chosen .link'), flaws()]", [ [ "dgemm" ], [] ]);
    },

    async tune() {
        await browser.open("tune.html");
        await sees("textsOf('#script')", [ 'export A="<b>"\n./solver' ]);
        await seesText("textsOf('.findings')", /a gain of 50.0% \(40.0% to 60.0%/);
        await sees("flaws()", []);
    },

    async sweep() {
        const {configurations} = JSON.parse(fs.readFileSync("sweep.json", "utf8"));
        await browser.open("sweep.html");
        await sees("columnTexts('sweep', 'kernel')", configurations.map(row => row.settings.kernel));
        await sees("inSight('#table-sweep .trial').length", 4);
        await browser.click("#settings .link", "<b>");
        const chosen = configurations.find(row => row.settings.kernel === "<b>").configuration;
        await sees("textsOf('#table-sweep .chosen .link')", [ String(chosen) ]);
        await seesText("textsOf('pre')", new RegExp(`^starprof report s/sweep-1/configuration-${chosen} -o`));
        await sees("flaws()", []);
    },
};

inBrowser(async started => {
    browser = started;
    for (const name of process.argv.slice(2))
        await scenarios[name]().catch(error => {
            console.error(`The scenario ${name} fails:`, error.stack);
            process.exitCode = 1;
        });
});
