// Builds the page that the data asks for.

import {ComparisonPage, SweepPage} from "./answers.js";
import {data} from "./data.js";
import {refresh} from "./live.js";
import {RunPage} from "./report.js";
import {startSelection} from "./selection.js";
import {page, setPage, timeline} from "./state.js";

setPage(new {run: RunPage, diff: ComparisonPage, sweep: SweepPage}[data.kind]());

function fitWindow() {
    timeline?.layOut();
    refresh();
}

// Paper is narrow and white, and nothing can be unfolded on it.
function preparePrinting() {
    let unfolded = [];
    addEventListener("beforeprint", () => {
        unfolded = [...document.querySelectorAll("details")].filter(node => !node.open &&
                                                                        !node.closest("#timeline"));
        unfolded.forEach(node => node.open = true);
        document.documentElement.classList.add("printing");
        fitWindow();
    });
    addEventListener("afterprint", () => {
        unfolded.forEach(node => node.open = false);
        document.documentElement.classList.remove("printing");
        fitWindow();
    });
}

page.build();
startSelection();
preparePrinting();
addEventListener("resize", fitWindow);
new ResizeObserver(() => requestAnimationFrame(fitWindow)).observe(document.querySelector("header"));
