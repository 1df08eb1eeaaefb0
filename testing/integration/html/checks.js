// What scenarios assert of the open page.
"use strict";
const assert = require("assert");
const {browser} = require("./browser.js");

async function sees(expression, expected) {
    assert.deepStrictEqual(await browser.ask(expression), expected);
}

async function seesText(expression, pattern) {
    assert.match(String(await browser.ask(expression)), pattern);
}

// Those of the details that are named.
async function seesDetails(expected) {
    const details = await browser.ask("shownDetails()");
    assert.deepStrictEqual(Object.fromEntries(Object.keys(expected).map(key => [key, details[key]])),
                           expected);
}

async function seesRange(begin, end) {
    const range = await browser.ask("shownRange()"), slack = (end - begin) / 50;
    assert(Math.abs(range[0] - begin) < slack && Math.abs(range[1] - end) < slack,
           `${range} is not ${begin},${end}`);
}

// The picture has the factors of a JSON report.
async function seesAccountOf({analysis: {efficiency}}) {
    const shown = await browser.ask("shownAccount()");
    for (const name of ["serial", "parallelism", "runtime", "computing", "kernel_speed", "overall"]) {
        const keeps = name === "overall" ? efficiency.overall : efficiency.factors[name];
        if (keeps === null)
            assert.strictEqual(shown[name].figure, "not known");
        else
            assert(Math.abs(parseFloat(shown[name].figure) - 100 * keeps) < 0.051, `${name} keeps ${keeps}`);
    }
}

async function standsOut(kernel, ...place) {
    return (await browser.ask(`pixelAt(...${JSON.stringify(place)}) === kernelColours()["${kernel}"]`));
}

const seesChips = (...chips) => sees("textsOf('.chip').map(text => text.slice(0, -2))", chips);

module.exports = {
    sees,
    seesAccountOf,
    seesChips,
    seesDetails,
    seesRange,
    seesText,
    standsOut
};
