// From one thing of a run to the next: dependencies, transfers and functions.
"use strict";
const assert = require("assert");
const {browser} = require("../browser.js");
const {sees, seesChips, seesDetails, seesRange, seesText} = require("../checks.js");

module.exports = {
    async task_and_transfer_name_each_other() {
        await browser.open("device.html");
        await browser.clickAt("placeOf('CPU 0', 3.5)");
        await seesDetails({
            Data: "A(1) [R], <sum> [RW]",
            Tag: "18446744073709551615",
            "Fed by the transfer of": "A(1) from NUMA 0"
        });
        await browser.click("#details .link", "A(1) from NUMA 0");
        await seesDetails({Link: "NUMA 0 to CUDA 0", Data: "A(1)", Start: "2.00 ms", For: "work, task 1"});
        await browser.click("#details .link", "work, task 1");
        await seesChips("task 1");
        await browser.press("d");
        await seesDetails({Tag: "0"});
        await browser.press("t");
        await seesDetails({Data: "A(0)", For: "work, task 0"});
        await browser.press("t");
        await seesChips("task 0");
        await browser.open("device.html", {address: "#task=39"});
        await seesDetails({Data: `A(39) [R]${", <sum> [RW]".repeat(11)} and 2 more`, Tag: undefined});
        await sees("[columnTexts('outliers', 'data'), flaws()]", [["A(38) [R], <sum> [RW]"], []]);
    },

    // The slow task stands alone. Its transfer and its dependency, which end 1 ms apart, are in blocks.
    async links_lead_into_blocks() {
        await browser.open("merged.html", {address: "#task=99999&in=timeline"});
        const holds = milliseconds =>
            `timeline.selected.begin < ${milliseconds}e6 && timeline.selected.end > ${milliseconds}e6`;
        await browser.click("#details .link", "work, task 99998, in a block");
        await sees(`[timeline.selected.type, shownDetails().Worker, ${holds(199997.5)}]`,
                   ["block", "CPU 0", true]);
        await browser.back();
        await browser.click("#details .link", "A(99999) from NUMA 0");
        await sees(`[timeline.selected.type, shownDetails().Row, ${holds(199998.5)}]`,
                   ["block", "NUMA 0 to CUDA 0", true]);
    },

    // Task 3 needs task 1, which runs from 2 to 8 ms and needs task 0.
    async dependency_by_keyboard() {
        await browser.open("fork.html", {address: "#task=3&view=8000000_9000000&in=timeline"});
        await browser.press("d");
        await seesChips("task 1");
        await seesRange(1.4, 8.6);
        await browser.press("Tab", "Tab", "Tab", "Tab");
        await sees("document.activeElement.textContent", "split, task 0");
        await browser.press("Enter");
        await seesChips("task 0");
        await sees("document.activeElement.id", "scroller");
        await browser.press("ArrowDown");
        await seesChips("task 1");
    },

    async double_click_low_in_the_window() {
        await browser.open("fork.html");
        await browser.ask("scrollBy(0, placeOf('CPU 1', 4)[1] - innerHeight + 25)");
        await sees("placeOf('CPU 1', 4)[1] > innerHeight - 30", true);
        await browser.doubleClickAt("placeOf('CPU 1', 4)");
        await seesRange(3, 5.5);
        await seesChips("task 1");
        await browser.click("#deselect");
        await seesChips();
    },

    async finding_leads_to_its_function() {
        await browser.open("submitter.html");
        await seesText("textsOf('.findings p')", /takes 5.00 us to submit one.*mostly in push/);
        await browser.click(".findings a", "\u201cSubmission\u201d");
        await sees(
            "[columnTexts('submission', 'to submit a task'), columnTexts('submission', 'pauses in all')]",
            [["5.00 us"], ["30.0 ms"]]);
        await browser.click(".findings a", "the function push");
        await sees("textsOf('.flames button').slice(1)", ["worker 100.0%", "push 80.0%"]);
        await sees("inSight('.flames button').filter(isCovered).length", 0);
    },

    async widened_frame_is_in_the_address() {
        const isWidened = async expected => assert.strictEqual(
            !(await browser.ask("textsOf('.flames button')")).includes("multiply 75.0%"), expected);
        await browser.open("flames.html", {address: "#kernel=outer"});
        await browser.click(".flames button", "pack<T> 25.0%");
        await browser.reload();
        await isWidened(true);
        await browser.back();
        await isWidened(false);
        await browser.click(".flames button", "pack<T> 25.0%");
        await isWidened(true);
        await browser.press("Escape");
        await isWidened(false);
        await seesChips("kernel outer");
    },
};
