// The pages of a comparison, a sweep and a search.
"use strict";
const assert = require("assert");
const fs = require("fs");
const {browser} = require("../browser.js");
const {sees, seesChips, seesText} = require("../checks.js");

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

    // Two runs of 1 and 3 s have a mean of 2 s, within 12.7 s by Student's t. The scale ends there.
    async sweep_shows_whole_intervals() {
        for (const width of [1280, 700]) {
            await browser.open("noisy.html", {width});
            const [mean] = await browser.ask("drawnSpans('#table-sweep :is(.better, .level)')");
            const [interval] = await browser.ask("drawnSpans('#table-sweep .interval')");
            assert(Math.abs(mean[1] / interval[1] - 2 / 14.7) < 0.01, `${mean} in ${interval}`);
            await sees("[inSight('#table-sweep .trial').length, flaws()]", [4, []]);
        }
        await browser.open("noisy.html");
        await browser.ask("dispatchEvent(new Event('beforeprint'))");
        await sees("[inSight('#table-sweep .trial').length, overflows()]", [4, []]);
    },

    async sweep_has_one_selection() {
        await browser.open("noisy.html");
        await browser.click("#table-sweep td", "4.00 s");
        await seesChips("configuration 2");
        await seesText("textsOf('pre')", /^starprof report s.configuration-2/);
        await browser.click("#settings .link", "lws");
        await seesChips("STARPU_SCHED=lws");
        await seesText("textsOf('pre')", /^starprof report s.configuration-1/);
        await browser.click("#table-sweep .link", "2");
        await seesChips("configuration 2");
    },

    async diff_shows_whole_bands() {
        const {kernels: [{name, delta_s, noise_s}]} = JSON.parse(fs.readFileSync("bands.json", "utf8"));
        assert(noise_s > Math.abs(delta_s));
        for (const [width, scheme] of [[1280, "dark"], [420, "light"]]) {
            await browser.open("bands.html", {width, scheme, address: `#kernel=${name}`});
            const [band, change] = (await browser.ask("drawnSpans('#table-kernels .chosen .scale > *')"))
                                       .map(([from, to]) => to - from);
            assert(Math.abs(2 * change / band - Math.abs(delta_s) / noise_s) < 0.01, `${change} in ${band}`);
            await sees("[contrastOf('.chosen .band', 'tr.chosen') > 1.4, flaws()]", [true, []]);
        }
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
