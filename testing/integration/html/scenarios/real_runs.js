// The pages of real runs.
"use strict";
const assert = require("assert");
const fs = require("fs");
const {browser} = require("../browser.js");
const {sees, seesAccountOf, seesChips, seesDetails, seesText} = require("../checks.js");

module.exports = {
    // figures.json is the JSON report of the same.
    async traced() {
        const figures = JSON.parse(fs.readFileSync("figures.json", "utf8"));
        await browser.open("traced.html", {width: 700});
        await sees("columnTexts('kernels', 'kernel')", figures.kernels.map(kernel => kernel.name));
        await sees("textsOf('.findings li > p:first-child')",
                   figures.analysis.findings.map(finding => finding.text));
        await seesAccountOf(figures);
        await browser.click("#table-iterations .link", "4");
        await browser.press("ArrowRight");
        await seesDetails({title: "dpotrf", Iteration: "4"});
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
        await sees("[inSight('#table-regions .chosen').length, flaws()]", [1, []]);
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
                   [0, 1].flatMap(rank => [`Rank ${rank}`, "CPU 0", "messages"]));
        await browser.ask("selectLongestWaitForAMessage()");
        const details = await browser.ask("shownDetails()"), other = 1 - Number(details.Worker.at(-1));
        assert.strictEqual(details["Waited for"], `51.2 kB from rank ${other}`);
        assert.match(details["Last dependency"], new RegExp(`^d(trsm|potrf), task \\d+ on rank ${other}$`));
        await sees("flaws()", []);
    },
};
