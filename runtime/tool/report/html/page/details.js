// What the page says about one mark or gap of the timeline.

function isTransfer(mark)
{
    return mark.type === SLICE && mark.row.kind === "transfer";
}

function markTitle(mark)
{
    if (mark.type === STEP)
        return stepTitle(mark);
    if (mark.type === GAP)
        return mark.row.isLayered ? "gap in this row" : "idle gap";
    if (mark.type === MESSAGE)
        return `message from rank ${messageOf(mark).source} to rank ${messageOf(mark).destination}`;
    const noun = mark.row.kind === "send" ? "message end" : mark.row.kind;
    return mark.type === BLOCK ? count(mark.fields[3], noun) : textOf(mark.fields[3]);
}

function markTip(mark)
{
    if (mark.type === STEP || mark.row.kind === "send")
        return markTitle(mark);
    if (isTransfer(mark))
        return `${markTitle(mark)}: ${data.timeline.data[mark.fields[4]]}, ${bytes(mark.fields[5])}`;
    const mostly = mark.type === BLOCK ? `, mostly ${textOf(mark.parts[0])}` : "";
    return `${markTitle(mark)}${mostly}: ${nanoseconds(mark.end - mark.begin)}`;
}

// Leads to a task from outside the timeline, and is plain text if the timeline lacks that task.
function taskLink(number, text, attributes = {})
{
    const mark = timeline?.tasks.get(number);
    return mark ? linkButton(text, () => go(timeline.stateOf(mark)),
                             {title : `Show task ${number}`, ...attributes})
                : text;
}

function neighbourLink(number)
{
    const mark = timeline.tasks.get(number);
    if (!mark)
        return `task ${number}`;
    const rank = mark.rank === timeline.selected.rank ? "" : ` on rank ${mark.rank}`;
    return linkButton(`${markTitle(mark)}, task ${number}${rank}`, () => timeline.select(mark));
}

// The message that held a task back last, and for how long nothing else did: in all, or within a gap.
function awaitedFacts(mark, gap)
{
    if (!mark?.awaited)
        return [];
    const [isOwn, alone] = mark.awaited, message = messageOf(mark), end = timeline.messages.get(message?.id);
    const size = message?.size > 0 ? bytes(message.size) : "a message";
    const words = !message ? `a message ${isOwn ? "to" : "from"} another rank`
                  : isOwn  ? `the send of ${size} to rank ${message.destination}`
                           : `${size} from rank ${message.source}`;
    return [
        [ "Waited for", end ? linkButton(words, () => timeline.select(end)) : words ],
        [ "Lacked only messages", nanoseconds(gap ? Math.max(timeForMessages(gap), 0) : alone) ],
    ];
}

function subjectFact(term, facet, value)
{
    return [ term, value !== null && (page.has(facet, value) ? facetLink(facet, value) : value) ];
}

function taskFacts(mark)
{
    const task = taskOf(mark), known = data.timeline.hasDetails;
    return [
        [ "Usual", task.usual > 0 && nanoseconds(task.usual) ],
        [ "On the device", task.device > 0 && nanoseconds(task.device) ],
        [ "Off its core", task.offCore > 0 && nanoseconds(task.offCore) ],
        [ "Speed", task.work > 0 && task.time > 0 && flopRate(1e9 * task.work / task.time) ],
        [ "Data", task.size > 0 && bytes(task.size) ],
        [ "Submitted to ready", nanoseconds(task.ready - task.submit) ],
        [ "Ready to start", nanoseconds(mark.begin - task.ready) ],
        [ "Fetching its data", known && task.fetch > 0 && nanoseconds(task.fetch) ],
        [ "Runtime around it", known && nanoseconds(task.before + task.after) ],
        [ "Priority", task.priority !== 0 && String(task.priority) ],
        [ "Name", task.name ],
        [ "Submitted at", task.source ],
        subjectFact("Stage", "stage", data.stages.length > 1 ? stageAt(mark.end).name : null),
        subjectFact("Iteration", "iteration", task.iteration),
        subjectFact("Region", "region", task.region),
        ...awaitedFacts(mark),
        [ "Last dependency", task.needed !== null && neighbourLink(task.needed) ],
    ];
}

function messageFacts(mark)
{
    const message = messageOf(mark), consumer = timeline.consumers.get(message.id);
    return [
        [ "Sent", instant(message.sent, (message.time || 1e4) / 100) ],
        [ "Under way", nanoseconds(message.time) ],
        [ "Data", message.size > 0 && bytes(message.size) ],
        [ "Sent after", message.producer >= 0 && neighbourLink(message.producer) ],
        [ "Awaited by", consumer && neighbourLink(numberOf(consumer)) ],
    ];
}

function blockFacts(mark)
{
    const busy = mark.fields[4], critical = timeline.tasksOnPath(mark, selection.stage);
    const pairs = [
        [ "Busy", busy > 0 && percent(busy / (mark.end - mark.begin)) ],
        [ "On the critical path", critical > 0 && count(critical, "task") ],
    ];
    for (let i = 0; busy > 0 && i < mark.parts.length; i += 2)
        pairs.push([ textOf(mark.parts[i]) ?? "others", nanoseconds(mark.parts[i + 1]) ]);
    return pairs;
}

// The gap's next task, or one that this needed, if a message made it ready during the gap.
function taskBehindGap(gap)
{
    let mark = gap.next;
    for (; mark?.type === TASK && taskOf(mark).ready > gap.begin;
         mark = timeline.tasks.get(taskOf(mark).needed))
        if (mark.awaited)
            return mark;
    return null;
}

// How much of the gap a task behind it lacked nothing but messages.
function timeForMessages(gap)
{
    const mark = taskBehindGap(gap), ready = mark && taskOf(mark).ready;
    return mark ? Math.min(ready, gap.end) - Math.max(ready - mark.awaited[1], gap.begin) : 0;
}

function gapFacts(gap)
{
    if (gap.next?.type !== TASK)
        return [ [ "Next here", gap.next ? markTitle(gap.next) : "no further task" ] ];
    const times = gapTimes(gap), task = taskOf(gap.next), behind = taskBehindGap(gap);
    const part = (term, time) => [term, time > (gap.end - gap.begin) / 1000 && nanoseconds(time)];
    return [
        [ "Next here", neighbourLink(task.number) ],
        part("It was not submitted", times.unsubmitted),
        part("It was not ready", times.blocked),
        part("It was ready", times.ready),
        part("Fetching its data", times.fetch),
        part("Runtime", times.runtime),
        [ "Its last dependency", times.blocked > 0 && task.needed !== null && neighbourLink(task.needed) ],
        [
            "Held up behind", behind && behind !== gap.next && numberOf(behind) !== task.needed &&
                                  neighbourLink(numberOf(behind))
        ],
        ...awaitedFacts(behind, gap),
    ];
}

// The flags are those of enum sp_transfer_flag.
function transferFacts(mark)
{
    const UNENDED = 2, EXACT = 8, [ label, size, flags, queued, time ] = mark.fields.slice(4);
    const hasEnd = !(flags & UNENDED) && time > 0;
    return [
        [ "Link", rowName(mark.row) ],
        [ "Data", data.timeline.data[label] ],
        [ "Size", bytes(size) ],
        [ "Start", instant(mark.begin - queued, (time || 1e4) / 100) ],
        [
            flags & EXACT ? "Time, by the device" : "Time, with queueing",
            hasEnd ? nanoseconds(time) : "not known"
        ],
        [ "Rate", hasEnd && `${bytes(1e9 * size / time)}/s` ],
        [ "Behind other transfers", queued > 0 && nanoseconds(Math.min(queued, time)) ],
    ];
}

function sliceFacts(mark)
{
    if (isTransfer(mark))
        return transferFacts(mark);
    return mark.row.kind === "region"
               ? [ subjectFact("Region", "region", data.timeline.contexts[contextsOf(mark)[0]][1]) ]
               : [];
}

function markDetails(mark)
{
    const time = mark.end - mark.begin, isTask = mark.type === TASK;
    const ownFacts = {
        [SLICE] : sliceFacts,
        [TASK] : taskFacts,
        [MESSAGE] : messageFacts,
        [BLOCK] : blockFacts,
        [GAP] : gapFacts
    }[mark.type];
    const badge = (has, text) => has > 0 && element("span", {class : "badge"}, text);
    const heading =
        element("div", {}, element("b", {}, isTask ? facetLink("kernel", markTitle(mark)) : markTitle(mark)),
                isTask && element("span", {class : "faint"}, ` task ${numberOf(mark)}`),
                badge(timeline.tasksOnPath(mark, selection.stage),
                      selection.stage ? `critical path of stage ${selection.stage}` : "critical path"),
                badge(mark.flags & OUTLIER, "outlier"), badge(mark.flags & WARM_UP, "warm-up"));
    const placeFacts = mark.type === MESSAGE || isTransfer(mark) ? [] : [
        [ mark.row.kind === "task" ? "Worker" : "Row", rowName(mark.row) ],
        [ "Start", instant(mark.begin, (time || 1e4) / 100) ],
        [ "Time", nanoseconds(time) ],
    ];
    return [ heading, facts("facts", [...placeFacts, ...(ownFacts?.(mark) ?? []) ]) ];
}
