// The timeline's rows and view, and how they follow the selection.

const SHORTEST_VIEW = 100;
const TIME_FACETS = [ "stage", "iteration", "region" ];

// The rows that a reader can turn off. At first a group is shown if it has at most so many rows, or a few
// more if it is the evidence of a finding.
const ROW_GROUPS = [
    {name : "critical path", kinds : [ "path" ], most : 1},
    {name : "regions and waits", kinds : [ "region", "phase", "wait" ], most : 10},
    {name : "transfers", kinds : [ "transfer" ], most : 8, finding : "transfers"},
    {name : "ready tasks", kinds : [ "ready" ], most : 8},
    {name : "speed", kinds : [ "speed" ], most : 1},
    {name : "time off the core", kinds : [ "offCore" ], most : 1, finding : "shared_cores"},
    {name : "memory", kinds : [ "memory" ], most : 1, finding : "memory"},
];

class Timeline
{
    constructor()
    {
        this.allRows = readRows();
        this.taskRows = this.allRows.filter(row => row.kind === "task");
        this.taskRows.forEach((row, i) => row.isLayered = row.layer > 0 || this.taskRows[i + 1]?.layer > 0);
        this.marks = this.taskRows.flatMap(row => row.marks);
        this.indexTasks();
        this.indexMessages();
        this.stageRow = data.stages.length > 1 ? rowOfStages() : null;
        this.extent = Timeline.extentOf(this.taskRows.flatMap(Timeline.endsOf));
        // What came shortly before the first task, such as its submission, is worth its room.
        const [first, last] = this.extent;
        this.home = [ first > 0 && first < last / 10 ? 0 : first, last ];
        this.limits = Timeline.extentOf(
            [...this.allRows.flatMap(Timeline.endsOf), {begin : this.home[0], end : last} ]);
        [this.begin, this.end] = this.home;
        this.selected = this.kernel = null;
        this.links = {};
        const rows = nodesOf(this.pathRow, this.allRows);
        this.rowsOfGroup =
            new Map(ROW_GROUPS.map(group => [group, rows.filter(row => group.kinds.includes(row.kind))]));
        this.wanted = new Map(); // the groups that the reader has turned on or off
    }

    // A task that a team ran has a mark for each member, and counts once.
    indexTasks()
    {
        this.tasks = new Map();
        const kernelTimes = new Map();
        for (const mark of this.marks) {
            if (mark.type === TASK && !this.tasks.has(numberOf(mark)))
                this.tasks.set(numberOf(mark), mark);
            for (let i = 0; i < mark.parts.length; i += 2)
                kernelTimes.set(mark.parts[i], (kernelTimes.get(mark.parts[i]) ?? 0) + mark.parts[i + 1]);
        }
        kernelTimes.delete(-1);
        const labels = [...kernelTimes.keys() ].sort((a, b) => kernelTimes.get(b) - kernelTimes.get(a));
        this.labelOfKernel = new Map(labels.map(label => [textOf(label), label]));
        this.isWhole = this.marks.every(mark => mark.type === TASK);
        this.choosePath();
        this.slowTasks = [...this.tasks.values() ].filter(mark => mark.flags & (OUTLIER | WARM_UP));
    }

    // How many tasks of the critical path the mark holds. A stage has a path of its own.
    tasksOnPath(mark, stage)
    {
        if (!(mark.flags & (stage ? STAGE_CRITICAL : CRITICAL)) ||
            (stage && stageAt(mark.end).name !== stage))
            return 0;
        return mark.type === BLOCK ? mark.fields[stage ? 6 : 5] : 1;
    }

    pathOf(stage)
    {
        const isFirst = mark => mark.type === BLOCK || this.tasks.get(numberOf(mark)) === mark;
        return this.marks.filter(mark => this.tasksOnPath(mark, stage) && isFirst(mark))
            .sort((a, b) => a.begin - b.begin || a.end - b.end);
    }

    choosePath()
    {
        this.path = this.pathOf(selection.stage);
        this.pathRow = this.path.some(mark => mark.type === BLOCK) ? null : rowOfPath(this.path);
    }

    // For each message: the mark of one of its ends, and the first task that waited for it.
    indexMessages()
    {
        this.messageRows =
            new Map(this.allRows.filter(row => row.kind === "send").map(row => [row.rank, row]));
        this.messages = new Map();
        this.consumers = new Map();
        for (const row of this.messageRows.values())
            for (const mark of row.marks.filter(mark => mark.type === MESSAGE))
                if (row.rank === messageOf(mark).destination || !this.messages.has(messageOf(mark).id))
                    this.messages.set(messageOf(mark).id, mark);
        for (const mark of this.tasks.values()) {
            const id = mark.awaited && !mark.awaited[0] ? messageOf(mark)?.id : undefined;
            if (id !== undefined && !(this.consumers.get(id)?.begin <= mark.begin))
                this.consumers.set(id, mark);
        }
    }

    static endsOf({marks})
    {
        return marks.length ? [ marks[0], marks.at(-1) ] : [];
    }

    static extentOf(marks)
    {
        let begin = Infinity, end = -Infinity;
        for (const mark of marks) {
            begin = Math.min(begin, mark.begin);
            end = Math.max(end, mark.end);
        }
        return [ begin, Math.max(end, begin + SHORTEST_VIEW) ];
    }

    colourOf(kernel)
    {
        return cssColour(colourOfLabel(this.labelOfKernel.get(kernel) ?? -1));
    }

    // Gives the test of whether a task has all the facets, or a block may hold one that has.
    facetTest(facets)
    {
        const label = this.labelOfKernel.get(facets.kernel), rank = Number(facets.rank);
        const fits = data.timeline.contexts.map(([ iteration, region ]) =>
                                                    isWithin(iteration, facets.iteration, ".") &&
                                                    isWithin(region, facets.region, "/"));
        const spans = [ "iteration", "region" ].map(facet => chosenSubject(facet, facets)).filter(Boolean);
        const hasContext = mark => contextsOf(mark)?.some(context => fits[context]) ??
                                   spans.every(span => mark.begin <= span.end && mark.end >= span.begin);
        return mark =>
                   (!("rank" in facets) || mark.rank === rank) &&
                   (!("kernel" in facets) || mark.parts.some((part, i) => i % 2 === 0 && part === label)) &&
                   (!("stage" in facets) || stageAt(mark.end).name === facets.stage) &&
                   (!("iteration" in facets || "region" in facets) || hasContext(mark));
    }

    hasTaskIn(facets)
    {
        return this.marks.some(this.facetTest(facets));
    }

    itemOf({task, mark, gap})
    {
        if (task !== undefined)
            return (/^\d+$/.test(task) && this.tasks.get(Number(task))) || null;
        const [, rowIndex, index] = (/^(\d+)\.(\d+)$/.exec(mark ?? gap) ?? []).map(Number);
        const row = this.allRows[rowIndex];
        if (gap === undefined)
            return row?.marks[index] ?? null;
        return row?.kind === "task" && index <= row.marks.length ? gapBefore(row, index, this.extent) : null;
    }

    // The selection with this item, or with none. A rank that would hide the item, or its message, gives way.
    selectionWith(item, facets = pick(selection, FACETS))
    {
        if (!item)
            return facets;
        const place = `${item.row.index}.${item.index}`;
        const isHidden = String(item.row.rank) !== facets.rank || item.type === MESSAGE;
        return {
            ...(isHidden ? without(facets, "rank") : facets),
            ...(item.type === TASK  ? {task : String(numberOf(item))}
                : item.type === GAP ? {gap : place}
                                    : {mark : place})
        };
    }

    // For a link from another part of the page. Of the facets, those stay that the item has.
    stateOf(item, facets = pick(selection, FACETS))
    {
        const fits = facet => item.type !== TASK || this.facetTest(pick(facets, [ facet ]))(item);
        return {selection : this.selectionWith(item, pick(facets, FACETS.filter(fits))), place : "timeline"};
    }

    // From within the timeline: the view moves only if it must.
    select(item, isStep = false)
    {
        if (item?.row.kind === "stage")
            return toggleFacet("stage", item.stage);
        const isOutside = item && (item.end < this.begin || item.begin > this.end);
        const shift = isOutside ? (item.begin + item.end - this.begin - this.end) / 2 : 0;
        this.clicked = item;
        go({selection : this.selectionWith(item), view : [ this.begin + shift, this.end + shift ]}, isStep);
    }

    get view()
    {
        return [ this.begin, this.end ];
    }

    limited(begin, end)
    {
        const [first, last] = this.limits, length = clamp(end - begin, SHORTEST_VIEW, last - first);
        begin = clamp((begin + end - length) / 2, first, last - length);
        return [ begin, begin + length ];
    }

    // An item with its message, if it has one, and room on both sides.
    viewAround(item, margin)
    {
        const message = this.linksOf(item).message;
        const [begin, end] = Timeline.extentOf(
            [ item, ...(message ? [ {begin : message.sent, end : message.sent + message.time} ] : []) ]);
        return this.limited(begin - (end - begin) * margin, end + (end - begin) * margin);
    }

    // What a selection implies: the time that its facets share, or less if its item would be too small there.
    viewOf(source)
    {
        const spans =
            TIME_FACETS.map(facet => chosenSubject(facet, source)).filter(span => span?.end > span?.begin);
        const begin = Math.max(...spans.map(span => span.begin)),
              end = Math.min(...spans.map(span => span.end));
        const margin = (end - begin) / 25;
        const view = spans.length && begin < end ? this.limited(begin - margin, end + margin) : this.home;
        const item = this.itemOf(source), near = item && this.viewAround(item, 4);
        return near && (near[1] - near[0] < (view[1] - view[0]) / 5 || item.begin > view[1] ||
                        item.end < view[0])
                   ? near
                   : view;
    }

    // The reader's own zoom lasts until another stretch of time is selected.
    viewAfter(next)
    {
        return TIME_FACETS.every(facet => next[facet] === selection[facet]) ? this.view : this.viewOf(next);
    }

    // The task that an item waited for, the message between them, and the task that could then start.
    linksOf(item)
    {
        if (item?.type === MESSAGE) {
            const message = messageOf(item);
            return {
                message,
                cause : this.tasks.get(message.producer),
                effect : this.consumers.get(message.id)
            };
        }
        const effect = item?.type === GAP ? taskBehindGap(item) ?? item.next : item;
        if (effect?.type !== TASK)
            return {};
        return {message : messageOf(effect), cause : this.tasks.get(taskOf(effect).needed), effect};
    }

    dim()
    {
        const facets = pick(selection, FACETS), test = this.facetTest(facets);
        const inRegion = this.facetTest(pick(facets, [ "region" ]));
        this.kernel = this.labelOfKernel.get(facets.kernel) ?? null;
        this.isNarrowed = Object.keys(facets).length > 0;
        for (const mark of [...this.marks, ...(this.pathRow?.marks ?? [])])
            mark.isDim = this.isNarrowed && !test(mark);
        for (const row of this.allRows.filter(row => row.kind === "region"))
            row.marks.forEach(mark => mark.isDim = mark.type === SLICE && !inRegion(mark));
        this.stageRow?.marks.forEach(mark => mark.isDim = "stage" in facets && mark.stage !== facets.stage);
    }

    // Takes up the selection. Without a view, it shows the one that the selection implies.
    follow(view)
    {
        const item = this.itemOf(selection);
        const isMember =
            item?.type === TASK && this.clicked?.type === TASK && numberOf(this.clicked) === numberOf(item);
        this.selected = isMember ? this.clicked : item;
        this.links = this.linksOf(this.selected);
        [this.begin, this.end] = this.limited(...(view ?? this.viewOf(selection)));
        if (this.dimmedFor !== facetKey()) {
            this.choosePath();
            this.dim();
        }
        this.dimmedFor = facetKey();
        this.controls.follow();
        this.layOut();
    }

    // Scrolls the selected row into view, and from under the details.
    reveal()
    {
        const row = this.selected?.row, scroller = byId("scroller");
        if (!row?.isShown)
            return;
        const lowest = row.top + row.height + 2 - scroller.clientHeight;
        scroller.scrollTop = clamp(scroller.scrollTop, lowest, row.top - AXIS_HEIGHT);
        this.draw();
        if (currentPlace !== "timeline")
            return;
        const top = scroller.getBoundingClientRect().top + this.painter.y(row), margin = 8;
        const above = top - margin - document.querySelector("nav").getBoundingClientRect().bottom;
        const below = top + row.height + margin - byId("dock").getBoundingClientRect().top;
        scrollBy(0, Math.min(Math.max(below, 0), above));
    }

    // Call it once the parts are in the page.
    start()
    {
        this.painter = new Painter(byId("canvas"), this);
        this.controls = new Controls(this);
    }

    static isOfSelectedRank(row)
    {
        return !selection.rank || String(row.rank) === selection.rank;
    }

    shows(group)
    {
        const rows = this.rowsOfGroup.get(group).filter(Timeline.isOfSelectedRank).length;
        const isEvidence = data.diagnosis?.findings.some(({kind}) => kind === group.finding);
        return this.wanted.get(group) ?? rows <= group.most + (isEvidence ? 7 : 0);
    }

    chooseRows()
    {
        const hidden = ROW_GROUPS.filter(group => !this.shows(group)).flatMap(group => group.kinds);
        this.showsPath = !hidden.includes("path");
        const rows = nodesOf(this.stageRow, this.showsPath && this.pathRow);
        for (const row of this.allRows) {
            row.isShown =
                row === this.selected?.row || (Timeline.isOfSelectedRank(row) && !hidden.includes(row.kind));
            if (!row.isShown)
                continue;
            if (data.run.ranks > 1 && rows.at(-1)?.rank !== row.rank)
                rows.push({kind : "rank", name : `Rank ${row.rank}`, rank : row.rank});
            rows.push(row);
        }
        return rows;
    }

    // The workers share the height that the window leaves beside the controls and a task's details.
    layOut()
    {
        const scroller = byId("scroller"), room = isPrinting() ? clamp(12 * this.taskRows.length, 450, 800)
                                                               : Math.max(innerHeight - 290, 280);
        this.rows = this.chooseRows();
        const workers = this.rows.filter(row => row.kind === "task").length;
        const curves = this.rows.filter(row => row.curve).length;
        const heights = {path : 16, stage : 16, send : 10, rank : 18};
        const heightOf = row => row.curve ? (curves > 3 || workers > 8 ? 26 : 38) : heights[row.kind] ?? 14;
        const others = sum(this.rows.filter(row => row.kind !== "task").map(row => heightOf(row) + 2));
        const pitch = clamp(Math.floor((room - AXIS_HEIGHT - others) / workers), workers > 32 ? 6 : 13,
                            workers > 8 ? 21 : 38);
        let top = AXIS_HEIGHT;
        for (const row of this.rows) {
            const seam = row.kind === "task" && pitch < 16 ? 1 : 2;
            row.top = top;
            row.height = row.kind === "task" ? pitch - seam : heightOf(row);
            row.indent = data.run.ranks > 1 && row.isShown ? 8 : 0;
            top += row.height + seam;
        }
        byId("sheet").style.height = `${top}px`;
        scroller.style.maxHeight = `${room}px`;
        this.painter.resize(scroller.clientWidth, Math.max(scroller.clientHeight, 1));
        this.draw();
    }

    // What the tip said may no longer be under the pointer.
    draw()
    {
        const length = this.end - this.begin, place = time => instant(time, length / 100, this.end);
        this.scroll = Math.round(byId("scroller").scrollTop);
        this.painter.draw();
        byId("tip").hidden = true;
        byId("range").value = `${nanoseconds(length)}, from ${place(this.begin)} to ${place(this.end)}`;
    }

    show(begin, end)
    {
        [this.begin, this.end] = this.limited(begin, end);
        this.draw();
        noteAddress();
    }

    // By default it zooms around the selection if that is in view, and else around the middle.
    zoom(factor, around)
    {
        const mark = this.selected, middle = mark ? (mark.begin + mark.end) / 2 : NaN;
        around ??= middle > this.begin && middle < this.end ? middle : (this.begin + this.end) / 2;
        factor = Math.max(factor, SHORTEST_VIEW / (this.end - this.begin));
        this.show(around + (this.begin - around) * factor, around + (this.end - around) * factor);
    }

    move(share)
    {
        const shift = share * (this.end - this.begin);
        this.show(this.begin + shift, this.end + shift);
    }

    fitSelection()
    {
        this.show(...(this.selected ? this.viewAround(this.selected, 2) : this.viewOf(selection)));
    }

    // With nothing selected, any step goes to the first task in view. Steps along a row skip what is dimmed.
    step(marks, rowCount)
    {
        const rows = this.rows.filter(row => row.isShown && row.marks.length), mark = this.selected;
        if (!mark?.row.isShown) {
            const firsts = rows.filter(row => row.kind === "task")
                               .map(row => row.marks.find(mark => mark.end >= this.begin && !mark.isDim));
            return this.select(firsts.find(mark => mark?.begin <= this.end) ?? firsts.find(Boolean));
        }
        const row = rows[rows.indexOf(mark.row) + rowCount];
        const middle = (Math.max(mark.begin, this.begin) + Math.min(mark.end, this.end)) / 2;
        let index = mark.index + (mark.type === GAP ? Math.min(marks, 0) : marks);
        while (marks && mark.row.marks[index]?.isDim)
            index += marks;
        this.select((marks ? mark.row.marks[index] : row && nearestMark(row, middle)) ?? mark, true);
    }

    // The selected item's index in the path, or -1.
    placeOnPath()
    {
        const mark = this.selected;
        return this.path.indexOf(mark?.type === TASK ? this.tasks.get(numberOf(mark)) : mark);
    }

    // From an item that is not on the path, a step goes to the path's next or previous task in time. With no
    // item, it starts at the first selected task of the path in view.
    stepOnPath(steps, isStep = false)
    {
        const path = this.path, place = this.placeOnPath();
        const from = this.selected ?? path.find(mark => mark.begin >= this.begin && !mark.isDim) ?? this;
        const next = firstIndex(path.length, i => path[i].begin >= from.begin);
        const index = place >= 0 ? place + steps : steps > 0 ? next + steps - 1 : next + steps;
        this.select(path[clamp(index, 0, path.length - 1)], isStep && place >= 0);
    }

    // In a worker's row, what is no mark is a gap. In the path's row, any point gives the nearest task.
    itemAt({x, y})
    {
        const REACH = 4, time = this.painter.time(x);
        const row = this.rows[firstIndex(this.rows.length, i => this.rows[i].top > y + this.scroll) - 1];
        if (x < -REACH || y < AXIS_HEIGHT || !row?.marks)
            return null;
        const mark = nearestMark(row, time);
        if (mark && (row.kind === "path" ||
                     (this.painter.x(mark.begin) - REACH < x && x < this.painter.x(mark.end) + REACH) ||
                     (x > this.painter.width && mark.end >= this.end)))
            return mark.original ?? mark;
        const gap = row.kind === "task" && gapBefore(row, markFrom(row, time), this.extent);
        return gap && gap.begin <= time && time <= gap.end ? gap : null;
    }
}
