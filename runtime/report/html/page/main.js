// Puts the page together.

const timeline = data.timeline && new Timeline();
const unplacedTables = new Map(data.tables.map(table => [table.name, table]));

// Gives those of the tables that the report has, each only once.
function takeTables(...names)
{
    const tables = names.map(name => unplacedTables.get(name)).filter(Boolean);
    names.forEach(name => unplacedTables.delete(name));
    return tables;
}

function tableViews(heading, ...names)
{
    return takeTables(...names).map(table => tableView(table, heading, timeline));
}

function notice(text)
{
    return element("p", {class : "notice"}, text);
}

function folded(summary, views)
{
    return views.length > 0 && element("details", {}, element("summary", {}, summary), views);
}

function addSection(heading, ...parts)
{
    const id = heading.toLowerCase(), section = element("section", {id}, parts);
    if (!section.childNodes.length)
        return;
    section.prepend(element("h2", {}, heading));
    document.querySelector("main").append(section);
    document.querySelector("nav").append(element("a", {href : `#${id}`}, heading));
}

function headlineFigures()
{
    const {wall, tasks, flops, workers, ranks} = data.run, times = data.bars && timesOfAllWorkers(data.bars);
    return facts("figures", [
        [ "Wall time", wall > 0 && seconds(wall) ],
        [ "Tasks", tasks > 0 && count(tasks) ],
        [ "Ranks", ranks > 1 && count(ranks) ],
        [ "Workers", workers > 0 && count(workers) ],
        [ "Executing", times && sum(times) > 0 && percent(times[0] / sum(times)) ],
        [ "Speed", flops > 0 && wall > 0 && flopRate(flops / wall) ],
    ]);
}

// The summary begins with the command, and its sentence on the wall time is what the figures show.
function addHeader()
{
    const {command, tasks} = data.run, remarks = takeTables("summary")[0]?.remarks ?? [];
    const title = (command !== null && remarks.shift()) || "starprof report";
    const others = remarks.filter(remark => !tasks || !remark.startsWith("Wall time"));
    const labels = others.filter(text => !text.endsWith(".")),
          notices = others.filter(text => text.endsWith("."));
    if (command)
        document.title = `starprof: ${title}`;
    document.querySelector("main").append(element("header", {}, element("h1", {}, title),
                                                  faint(labels.join(" · ")), headlineFigures(),
                                                  notices.map(notice)));
}

function diagnosisParts()
{
    const diagnosis = data.diagnosis;
    takeTables("diagnosis");
    if (!data.isTraced && data.run.tasks)
        return element("p", {},
                       "This run has no trace. For a diagnosis, a timeline and histograms, run it with ",
                       element("code", {}, "starprof run --trace"), ".");
    if (!diagnosis)
        return null;
    const finding = ({sentence, isHealthy}) => element("li", {class : isHealthy ? "healthy" : ""}, sentence);
    return [
        element("ol", {class : "findings"}, diagnosis.findings.map(finding)),
        diagnosis.caveats.map(notice),
        tableViews("", "stages"),
        diagnosis.makespan > 0 &&
            element("div", {class : "columns"}, causeChart(diagnosis), boundsChart(diagnosis)),
        folded("What each cause means, and the figures",
               tableViews("", "causes", "bounds", "stage_causes", "submission")),
    ];
}

function timelineParts()
{
    const {grain, tooDeep} = data.timeline;
    return [
        byId("timeline-parts").content,
        grain > 0 &&
            faint(`To keep this file small, neighbours that fit within ${nanoseconds(grain)} are merged. `,
                  "For every task, use ", element("code", {}, "starprof export --to perfetto"), "."),
        tooDeep > 0 && faint(`Not drawn: ${count(tooDeep, "call")} of regions that are nested too deeply.`),
    ];
}

// The remarks on workers are warnings, so they stay in view when the tables are folded.
function workerParts()
{
    const tables = takeTables("rank_causes", "worker_causes", "workers");
    if (!data.bars?.byCause)
        return [ data.bars && workerChart(data.bars), tables.map(table => tableView(table, "Workers")) ];
    const warnings = tables.flatMap(table => table.remarks).filter(text => !text.startsWith("These are"));
    return [
        workerChart(data.bars), warnings.map(notice),
        folded("The figures, and StarPU's own worker states", tables.map(table => tableView(table, "")))
    ];
}

function kernelParts()
{
    const colourOf = name => timeline?.colourOf(name) ?? "var(--accent)";
    return [
        data.histograms && histogramChart(data.histograms, colourOf),
        tableViews("Kernels", "kernels", "kernel_ranks", "task_times", "small_tasks", "task_sizes",
                   "outliers")
    ];
}

addHeader();
addSection("Running", tableViews("Running tasks", "running"));
addSection("Diagnosis", diagnosisParts());
addSection("Timeline", timeline && timelineParts());
addSection("Workers", workerParts());
addSection("Kernels", kernelParts());
addSection("Iterations", tableViews("Iterations", "iterations", "iteration_causes"));
addSection("Regions", tableViews("Regions", "regions", "compact", "region_work", "region_causes",
                                 "region_ranks", "detailed", "groups", "phases"));
for (const {name, title} of [...unplacedTables.values()])
    addSection(title, tableViews(title, name));
timeline?.start();
