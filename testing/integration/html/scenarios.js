// Runs scenarios: what a reader does with a page, and must see then. The folder of that name has them, and
// html_sample.c describes the made-up runs.
//
//   node scenarios.js NAME...    runs those scenarios in one browser, on the pages in the current folder
"use strict";
const fs = require("fs"), path = require("path");
const {inBrowser} = require("./browser.js");

const folder = path.join(__dirname, "scenarios");
const scenarios = Object.assign({}, ...fs.readdirSync(folder).map(file => require(path.join(folder, file))));

inBrowser(async () => {
    for (const name of process.argv.slice(2))
        await scenarios[name]().catch(error => {
            console.error(`The scenario ${name} fails:`, error.stack);
            process.exitCode = 1;
        });
});
