// Narrow windows, paper, odd names and empty runs.
"use strict";
const assert = require("assert");
const {execFileSync} = require("child_process");
const fs = require("fs");
const {browser} = require("../browser.js");
const {sees, seesDetails, seesText} = require("../checks.js");

module.exports = {
    async narrow_window_and_paper() {
        await browser.open("stages.html",
                           {width: 700, address: "#stage=1&iteration=2&kernel=link&task=25&in=timeline"});
        await sees("[selectionIsInSight(), inSight('nav a, .chip, #timeline h2').filter(isCovered).length]",
                   [true, 0]);
        await browser.open("ranks.html", {width: 700, scheme: "dark"});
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

        await browser.open("long.html", {scheme: "dark"});
        await browser.save("long.pdf", "Page.printToPDF");
        const printed =
            execFileSync("pdftotext", ["-raw", "long.pdf", "-"], {encoding: "utf8"}).replace(/\s/g, "");
        assert.deepStrictEqual(all.filter(text => !printed.includes(text.replace(/\s/g, ""))), []);
        await sees("[inSight('details[open]').length, overflows()]", [0, []]);
    },

    async names_stay_text() {
        const names = JSON.parse(fs.readFileSync("names.json", "utf8")), sorted = [...names].sort();
        await browser.open("names.html");
        await sees("columnTexts('regions', 'region')", names);
        await sees("columnTexts('kernels', 'kernel').sort()", sorted);
        await sees("[textsOf('h1')[0], textsOf('#workers .bars > span')[0]]", [names[0], names[0]]);
        for (const [i, title] of names.entries()) {
            await browser.clickAt(`placeOf("critical path", ${i + 0.5})`);
            await seesDetails({title});
            await browser.ask("byId('details').querySelector('.link').click()");
            await sees("[inAddress('kernel'), textsOf('.chip b')[0]]", [title, title]);
            await browser.ask(`inSight("#table-regions .link")[${i}].click()`);
            await sees("timeline.marks.filter(mark => !mark.isDim).map(mark => mark.number)", [i]);
            await browser.press("Escape", "Escape");
        }
        await sees("flaws()", []);
    },

    async edge_cases() {
        await browser.open("empty.html");
        await seesText("textsOf('#diagnosis .faint')", /no task/);
        await sees("[textsOf('h2').includes('Timeline'), flaws()]", [false, []]);
        await browser.open("instant.html");
        await browser.press("n", "ArrowRight", "Enter", "+", "-");
        await seesDetails({Time: "0 ns"});
        await sees("flaws()", []);
        await assert.rejects(browser.open("broken.html"), /missing is not defined/);
    },
};
