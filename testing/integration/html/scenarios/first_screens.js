// What a reader sees before any scrolling, for three kinds of run, and the matrix of ranks.
"use strict";
const assert = require("assert");
const fs = require("fs");
const {browser} = require("../browser.js");
const {sees, seesAccountOf, seesDetails, seesText} = require("../checks.js");

// A real run's findings depend on the machine, so they are held against its JSON report, which this gives.
async function opensWithItsVerdict() {
    const figures = JSON.parse(fs.readFileSync("report.json", "utf8"));
    await browser.open("page.html");
    await sees("textsOf('.findings li > p:first-child')",
               figures.analysis.findings.map(finding => finding.text));
    await sees("beyondFirstScreen('.figures, #account, .findings li:first-child > p:first-child')", []);
    await seesAccountOf(figures);
    return figures;
}

const titlesOfCells = matrix =>
    `[...inSight(".matrix")[${matrix}].querySelectorAll("[title]")].map(cell => cell.title)`;

module.exports = {
    async healthy_run() {
        for (const width of [1280, 700]) {
            await browser.open("even.html", {width});
            await seesText("textsOf('.findings li.healthy b')", /^The run is healthy/);
            await sees("[textsOf('.findings li').length, textsOf('#account b')]", [1, ["overall", "100.0%"]]);
            await sees("textsOf('.figures dd')", ["1.00 s", "200", "2", "100.0%"]);
            await sees("[beyondFirstScreen('#account, .findings'), flaws()]", [[], []]);
        }
        await browser.click(".findings a", "work");
        await sees("textsOf('figure.chosen .name')", ["work"]);
    },

    // The main memory holds 10 of 24 blocks of 1 MiB, and evicts the others to a disk.
    async run_that_evicts() {
        await opensWithItsVerdict();
        await sees("timeline.rows.map(row => row.name).filter(name => / to /.test(name))",
                   ["NUMA 0 to Disk 0", "Disk 0 to NUMA 0"]);
        await seesText("textsOf('#kernel-keys')", /fetched again/);
        await sees("columnTexts('memory_nodes', 'limit')[0]", "10.5 MB");
        await browser.ask(
            "timeline.select(timeline.allRows.find(row => row.name === 'Disk 0 to NUMA 0').marks.find(mark => mark.fed >= 0))");
        const {title, Data, For} = await browser.ask("shownDetails()");
        assert.match(`${title} ${Data}`, /^fetched again block "B"\(\d+,-1\)$/);
        await browser.click("#details .link", For);
        assert.strictEqual((await browser.ask("shownDetails().Data")).replace(/ \[RW?\]$/, ""), Data);
        await browser.click("#details .link", `${Data} from Disk 0`);
        await seesDetails({For});
        await sees("flaws()", []);
    },

    async four_ranks() {
        const {traffic} = await opensWithItsVerdict();
        await seesText("textsOf('.figures div')", /Tasks35,Ranks4,Workers4/);
        await sees("timeline.rows.map(row => row.name).filter(name => /^Rank/.test(name))",
                   ["Rank 0", "Rank 1", "Rank 2", "Rank 3"]);
        assert(traffic.length > 3);
        const pairs =
            (await browser.ask(titlesOfCells(0))).map(title => title.match(/\d+/g).slice(0, 3).join());
        assert.deepStrictEqual(pairs,
                               traffic.filter(row => row.bytes > 0)
                                   .map(row => [row.rank, row.destination, row.messages].join())
                                   .sort());
        await sees("flaws()", []);
    },

    // Of 200 ranks, a cell holds four: ranks 0 to 2 send 60 kB within theirs, and rank 3 sends 40 kB on.
    async matrix_of_ranks() {
        await browser.open("ring.html", {width: 420});
        await sees("textsOf('.matrix > div')", [
            "", "10.0 kB", "", "", "", "20.0 kB", "30.0 kB", "", "", "", "1.00 ms", "", "", "", "50.0 ms",
            "1.00 ms", "", ""
        ]);
        await sees("flaws()", []);
        await browser.open("large_ring.html", {width: 420});
        await sees(`${titlesOfCells(1)}.slice(0, 2)`, [
            "From ranks 0-3 to ranks 0-3: 30 messages, 60.0 kB, 50.0 ms each on the slowest link",
            "From ranks 0-3 to ranks 4-7: 10 messages, 40.0 kB, 1.00 ms each on the slowest link"
        ]);
        await sees("[inSight('.matrix > div').length, flaws()]", [2 * 50 * 50, []]);
    },
};
