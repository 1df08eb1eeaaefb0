// The pages of a comparison, a sweep and a search.
"use strict";
const assert = require("assert");
const fs = require("fs");
const {browser} = require("../browser.js");
const {sees, seesText} = require("../checks.js");

module.exports = {
    async diff() {
        const figures = JSON.parse(fs.readFileSync("diff.json", "utf8"));
        await browser.open("diff.html", {width: 700});
        await sees("columnTexts('kernels', 'kernel')", figures.kernels.map(kernel => kernel.name));
        const verdict = await browser.ask("textsOf('.findings p')[0]");
        assert(fs.readFileSync("diff.txt", "utf8").replace(/\s+/g, " ").includes(`Comparison ${verdict}`),
               verdict);
        await sees("textsOf('h1')", ["starprof diff profile/run-1 profile/run-2"]);
        await browser.click("#table-kernels .link", "dgemm");
        await browser.reload();
        await sees("[textsOf('#table-kernels .chosen .link'), flaws()]", [["dgemm"], []]);
    },

    async tune() {
        await browser.open("tune.html");
        await sees("textsOf('#script')", ["export A=\"<b>\"\n./solver"]);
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
        await sees("textsOf('#table-sweep .chosen .link')", [String(chosen)]);
        await seesText("textsOf('pre')", new RegExp(`^starprof report s/sweep-1/configuration-${chosen} -o`));
        await sees("flaws()", []);
    },
};
