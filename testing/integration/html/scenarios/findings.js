// What a page opens with: the account, the findings and their links.
"use strict";
const assert = require("assert");
const {browser} = require("../browser.js");
const {sees, seesDetails, seesText} = require("../checks.js");

module.exports = {
    async findings_link_to_their_evidence() {
        for (const file of ["stages.html", "spike.html", "ranks.html", "fork.html"]) {
            await browser.open(file);
            const counts =
                await browser.ask("inSight('.findings li').map(item => item.querySelectorAll('a').length)");
            assert(counts.length && counts.every(Boolean), `${file} has a finding with no link`);
            for (const words of await browser.ask("textsOf('.findings a')")) {
                await browser.click(".findings a", words);
                await sees(
                    `(({top}) => top >= 0 && top < innerHeight - 50)(byId(inAddress("in")).getBoundingClientRect())`,
                    true);
                await browser.back();
            }
        }
        await browser.click(".findings a", "the critical path");
        await seesDetails({title: "split", path: "1 of 3"});
        await browser.open("pinned.html");
        await browser.click(".findings a", "a worker that is idle beside ready tasks");
        await seesDetails({title: "idle gap", Worker: "CPU 0", Time: "40.0 ms"});
        await browser.open("tiny.html");
        await browser.click(".findings a", "a typical task");
        await seesDetails({"Runtime around it": "20.0 us"});
        await browser.open("crowd.html");
        await browser.click(".findings a", "a worker that is idle for lack of a message");
        await seesText("[shownDetails().title, shownDetails()['Waited for']]", /^idle gap,8.00 kB from rank/);
        await browser.open("spike.html");
        await sees("textsOf('.findings a').slice(1, 3)", ["the worst task", "work"]);
        await browser.click(".findings a", "the worst task");
        await seesDetails({badges: ["critical path", "outlier"], Start: "1.0500 s", Time: "30.0 ms"});
    },

    // Two workers run a chain for 60 ms, and after a pause tasks that are all free.
    async account_opens_the_page() {
        const shown = () => browser.ask("shownAccount()");
        await browser.open("fork.html");
        await sees("document.querySelector('main section .live').contains(byId('account'))", true);
        // Of two workers' 10 ms, 11 ms are in kernels.
        const {overall, kernel_speed} = await shown();
        assert.deepStrictEqual([overall.figure, overall.left], ["55.0%", 55]);
        assert.deepStrictEqual([kernel_speed.figure, kernel_speed.words],
                               ["not known", "kernel_speed is not known"]);

        await browser.open("stages.html", {address: "#stage=1"});
        await seesText("textsOf('#account h3')", /of stage 1's time/);
        const {parallelism} = await shown();
        assert.deepStrictEqual([parallelism.figure, parallelism.left, parallelism.lost], ["50.0%", 50, 50]);
        assert.match(parallelism.words, /^parallelism keeps 50.0%, and loses time to too few ready tasks/);
        await browser.press("Escape");
        await seesText("textsOf('#account h3')", /of the run's time/);

        await browser.open("fork.html", {width: 700, scheme: "dark"});
        await sees("[inSight('#account .bar, #account .bars > span').filter(isCovered).length, flaws()]",
                   [0, []]);
    },
};
