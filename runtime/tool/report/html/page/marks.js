// The timeline's rows and marks, as marks.c writes them. Times are nanoseconds from the start of the run.

const SLICE = 0, TASK = 1, MESSAGE = 2, BLOCK = 3, GAP = 4, STEP = 5;
const CRITICAL = 1, OUTLIER = 2, WARM_UP = 4, STAGE_CRITICAL = 8;

// `parts` holds a label and its time, and then the next: -1 labels what a block does not name.
function readMark(fields, row, index, begin)
{
    const type = fields[0], length = fields[2];
    const mark = {type, row, index, begin, end : begin + length, fields, flags : 0, parts : null};
    mark.rank = row.rank;
    mark.isDim = false;
    mark.awaited = type === TASK && Array.isArray(fields.at(-1)) ? fields.pop() : null;
    if (type === BLOCK) {
        mark.parts = fields.slice(8);
        const unnamed = fields[4] - sum(mark.parts.filter((_, i) => i % 2));
        if (unnamed > 0)
            mark.parts.push(-1, unnamed);
        mark.flags = (fields[5] ? CRITICAL : 0) | (fields[6] ? STAGE_CRITICAL : 0);
    } else {
        mark.parts = [ fields[3], length ];
        mark.flags = type === TASK ? fields[5] ?? 0 : 0;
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

// In "waits 0" the number is a thread's, which says nothing where each rank has only one.
function nameThreads(rows)
{
    const NUMBERED = /^(regions|phases|waits) (\d+)/;
    const hasSeveral = rows.some(row => NUMBERED.exec(row.name)?.[2] > 0);
    rows.forEach(row => row.name = row.name.replace(NUMBERED, hasSeveral ? "$1, thread $2" : "$1"));
}

// The rows of each rank end with its curves. One window a rank says nothing, and gets no row.
function readRows()
{
    const rows = data.timeline.rows.map(readRow).filter(row => row.kind !== "window" || row.marks.length > 1);
    const all = rows.concat(readCurves()).sort((a, b) => a.rank - b.rank);
    all.forEach((row, index) => row.index = index);
    nameThreads(rows.filter(row => ["region", "phase", "wait"].includes(row.kind)));
    return all;
}

function rowOfStages()
{
    const row = {kind : "stage", name : "stages", depth : 0};
    row.marks = data.stages.map(({name, begin, end}, index) => {
        const label = data.timeline.labels.push([ `stage ${name}`, index % 2 ? 0xb4c8e8 : 0xcddaf0 ]) - 1;
        return {...readMark([ SLICE, 0, end - begin, label ], row, index, begin), stage : name};
    });
    return row;
}

// The path's tasks once more, in one row, where its gaps stand out.
function rowOfPath(path)
{
    const row = {kind : "path", name : "critical path", depth : 0};
    row.marks = path.map(mark => ({...mark, row, flags : 0, original : mark}));
    return row;
}

// Zeros at the end of a task's fields are not written, so each of these has a default.

function numberOf(mark)
{
    return mark.fields[4] ?? 0;
}

function offCoreOf(mark)
{
    return mark.type === TASK ? mark.fields[16] ?? 0 : 0;
}

// The numbers of the mark's pairs of iteration and region; null for a block that has too many to list.
function contextsOf(mark)
{
    return mark.type === BLOCK ? mark.fields[7] : [ mark.fields[mark.type === TASK ? 13 : 4] ?? 0 ];
}

function deliveryOf([ id, source, destination, size, sent, time, producer ])
{
    return id === undefined ? null : {id, source, destination, size, sent, time, producer};
}

function messageOf(mark)
{
    if (mark?.type === MESSAGE)
        return deliveryOf(mark.fields.slice(4));
    return mark?.awaited ? deliveryOf(mark.awaited.slice(2)) : null;
}

function taskOf(mark)
{
    const [, , , , number = 0, , queued = 0, blocked = 0, fetch = 0, before = 0, after = 0, size = 0,
           work = 0, context = 0, back = 0, priority = 0, offCore = 0, device = 0, name = 0, source = 0,
           usual = 0] = mark.fields;
    const [iteration, region] = data.timeline.contexts[context], ready = mark.begin - queued;
    return {
        ...{
            number,
            ready,
            fetch,
            before,
            after,
            size,
            work,
            iteration,
            region,
            priority,
            offCore,
            device,
            usual
        },
        kernel : textOf(mark.fields[3]),
        name : data.timeline.names[name - 1],
        source : data.timeline.names[source - 1],
        submit : ready - blocked,
        needed : back ? number - back : null,
        time : mark.end - mark.begin
    };
}

// What lies in a worker's row before the mark of that index, which may be one past the last.
function gapBefore(row, index, [ first, last ])
{
    const previous = row.marks[index - 1], next = row.marks[index];
    const begin = previous?.end ?? first, end = next?.begin ?? last;
    return begin < end ? {type : GAP, row, index, begin, end, previous, next, flags : 0, rank : row.rank}
                       : null;
}

// Shares a gap out by what the worker's next task was waiting for. That task has to stand alone.
function gapTimes({begin, end, previous, next})
{
    const task = taskOf(next),
          done = Math.min(begin + (previous?.type === TASK ? taskOf(previous).after : 0), end);
    const between = (from, to) => Math.max(Math.min(to, end) - Math.max(from, done), 0);
    const fetching = end - task.fetch, taken = Math.max(fetching - task.before, task.ready);
    return {
        unsubmitted : between(-Infinity, task.submit),
        blocked : between(task.submit, task.ready),
        ready : between(task.ready, taken),
        runtime : done - begin + between(taken, fetching),
        fetch : between(Math.max(fetching, taken), end)
    };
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

function textOf(label)
{
    return label < 0 ? null : data.timeline.labels[label][0];
}

function colourOfLabel(label)
{
    return label < 0 ? 0x909090 : data.timeline.labels[label][1];
}

function rowName(row)
{
    return data.run.ranks > 1 ? `${row.name} of rank ${row.rank}` : row.name;
}

// A task belongs to the stage in which it ends.
function stageAt(end)
{
    return data.stages.find(stage => end <= stage.end) ?? data.stages.at(-1);
}

// An iteration or a region holds those that are nested in it.
function isWithin(path, outer, separator)
{
    return outer === undefined || path === outer || Boolean(path?.startsWith(outer + separator));
}

const SUBJECTS = Object.fromEntries([ "stage", "iteration", "region", "kernel" ].map(
    facet => [facet, new Map(data[`${facet}s`]?.map(subject => [subject.name, subject]))]));

// The figures of the selected stage, iteration, region or kernel, if the page has them.
function chosenSubject(facet, source = selection)
{
    return SUBJECTS[facet].get(source[facet]);
}
