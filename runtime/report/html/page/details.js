// The timeline's marks, as marks.c and ready.c write them, and what the page says about each.

const SLICE = 0, TASK = 1, MESSAGE = 2, BLOCK = 3;
const CRITICAL = 1, OUTLIER = 2, WARM_UP = 4;

// `parts` holds a label and its time, and then the next: -1 labels what a block does not name.
function readMark(fields, row, index, begin)
{
    const type = fields[0], length = fields[2];
    const mark = {type, row, index, begin, end : begin + length, fields, flags : 0, parts : null};
    if (type === BLOCK) {
        mark.parts = fields.slice(6);
        const unnamed = fields[4] - sum(mark.parts.filter((_, i) => i % 2));
        if (unnamed > 0)
            mark.parts.push(-1, unnamed);
        mark.flags = fields[5] ? CRITICAL : 0;
    } else {
        mark.parts = [ fields[3], length ];
        mark.flags = type === TASK ? fields[5] : 0;
    }
    return mark;
}

function readRow(row)
{
    let end = 0;
    row.marks = row.marks.map((fields, index) => {
        const mark = readMark(fields, row, index, end + fields[1]);
        end = mark.end;
        return mark;
    });
    return row;
}

function readReadyRow({rank, workers, steps, end})
{
    let begin = 0;
    const row = {kind : "ready", name : "ready tasks", rank, workers, depth : 0};
    row.marks =
        steps.map(([ gap, mean, peak ], index) => ({row, index, begin : begin += gap, end, mean, peak}));
    row.marks.forEach((step, i) => step.end = row.marks[i + 1]?.begin ?? end);
    row.peak = largest(row.marks.map(step => step.peak));
    return row;
}

// The rows of each rank end with that of its ready tasks. One window a rank says nothing, and gets no row.
function readRows()
{
    const rows = data.timeline.rows.map(readRow).filter(row => row.kind !== "window" || row.marks.length > 1);
    const ready = data.ready.filter(rank => rank.workers).map(readReadyRow);
    return rows.concat(ready).sort((a, b) => a.rank - b.rank);
}

// The index of the row's first mark that ends at or after the instant.
function markFrom(row, time)
{
    return firstIndex(row.marks.length, i => row.marks[i].end >= time);
}

function nearestMark(row, time)
{
    const index = markFrom(row, time), before = row.marks[index - 1], after = row.marks[index];
    return before && (!after || time - before.end < after.begin - time) ? before : after;
}

function textOf(number)
{
    return number < 0 ? null : data.timeline.texts[number][0];
}

function colourOfLabel(label)
{
    return label < 0 ? 0x909090 : data.timeline.texts[label][1];
}

function rowName(row)
{
    return data.run.ranks > 1 ? `${row.name} of rank ${row.rank}` : row.name;
}

function markTitle(mark)
{
    if (mark.row.kind === "ready")
        return mark.mean === mark.peak
                   ? count(mark.peak, "ready task")
                   : `${count(mark.mean, "ready task")} on average, at most ${count(mark.peak)}`;
    const noun = mark.row.kind === "send" ? "message" : mark.row.kind;
    return mark.type === BLOCK ? count(mark.fields[3], noun) : textOf(mark.fields[3]);
}

function markTip(mark)
{
    if (mark.row.kind === "ready" || mark.row.kind === "send")
        return markTitle(mark);
    const mostly = mark.type === BLOCK ? `, mostly ${textOf(mark.parts[0])}` : "";
    return `${markTitle(mark)}${mostly}: ${nanoseconds(mark.end - mark.begin)}`;
}

function taskFacts(mark, linkToTask)
{
    const [id, , ready, blocked, fetch, runtime, size, flops, iteration, region, back] = mark.fields.slice(4);
    const time = mark.end - mark.begin, known = data.timeline.hasDetails;
    return [
        [ "Submitted to ready", nanoseconds(blocked) ],
        [ "Ready to start", nanoseconds(ready) ],
        [ "Waited for data", known && nanoseconds(fetch) ],
        [ "Runtime around it", known && nanoseconds(runtime) ],
        [ "Data", size > 0 && bytes(size) ],
        [ "Speed", flops > 0 && time > 0 && flopRate(1e9 * flops / time) ],
        [ "Iteration", textOf(iteration) ],
        [ "Region", textOf(region) ],
        [ "Last dependency", back > 0 && linkToTask(id - back) ],
    ];
}

function messageFacts(mark)
{
    const [source, destination, size, time] = mark.fields.slice(4);
    return [
        [ "Ranks", `${source} to ${destination}` ],
        [ "Data", size > 0 && bytes(size) ],
        [ "Under way", nanoseconds(time) ],
    ];
}

function blockFacts(mark)
{
    const [busy, critical] = mark.fields.slice(4);
    const pairs = [
        [ "Busy", busy > 0 && percent(busy / (mark.end - mark.begin)) ],
        [ "On the critical path", critical > 0 && count(critical, "task") ],
    ];
    for (let i = 0; busy > 0 && i < mark.parts.length; i += 2)
        pairs.push([ textOf(mark.parts[i]) ?? "others", nanoseconds(mark.parts[i + 1]) ]);
    return pairs;
}

function markDetails(mark, linkToTask)
{
    const time = mark.end - mark.begin;
    const ownFacts = {[TASK] : taskFacts, [MESSAGE] : messageFacts, [BLOCK] : blockFacts}[mark.type];
    const badge = (flag, text) => (mark.flags & flag) > 0 && element("span", {class : "badge"}, text);
    const heading =
        element("div", {}, element("b", {}, markTitle(mark)),
                mark.type === TASK && element("span", {class : "faint"}, ` task ${mark.fields[4]}`),
                badge(CRITICAL, "critical path"), badge(OUTLIER, "outlier"), badge(WARM_UP, "warm-up"));
    return [
        heading, facts("facts",
                       [
                           [ mark.row.kind === "task" ? "Worker" : "Row", rowName(mark.row) ],
                           [ "Start", instant(mark.begin, (time || 1e4) / 100) ],
                           [ "Time", mark.type !== MESSAGE && nanoseconds(time) ],
                           ...(ownFacts?.(mark, linkToTask) ?? []),
                       ])
    ];
}
