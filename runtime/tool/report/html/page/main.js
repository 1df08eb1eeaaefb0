// Builds the page that the data asks for.

const page = new {run : RunPage, diff : ComparisonPage, sweep : SweepPage}[data.kind]();

function fitWindow()
{
    timeline?.layOut();
    refresh();
}

// Paper is narrow and white, and nothing can be unfolded on it.
function preparePrinting()
{
    let unfolded = [];
    addEventListener("beforeprint", () => {
        unfolded = [...document.querySelectorAll("details:not([open], #timeline *)") ];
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
