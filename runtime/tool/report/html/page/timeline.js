// The timeline's rows and view, and how they follow the selection.

import {Controls} from "./controls.js";
import {data, unpack} from "./data.js";
import {taskBehindGap} from "./details.js";
import {byId, cssColour, isPrinting} from "./dom.js";
import {colourOfLabel, CONTEXTS, contextsOf, CRITICAL, gapBefore, markFrom, messageOf, nearestMark, neededBy, OUTLIER, STAGE_CRITICAL, textOf, WARM_UP} from "./marks.js";
import {clamp, firstIndex, sum} from "./numbers.js";
import {AXIS_HEIGHT, Painter} from "./painter.js";
import {readRows, ROW_GROUPS, rowOfPath, rowOfStages} from "./rows.js";
import {currentPlace, go, noteAddress, toggleFacet} from "./selection.js";
import {chosenSubject, facetKey, FACETS, isWithin, pick, selection, stageAt, TIME_FACETS, without} from "./state.js";
import {instant, nanoseconds} from "./units.js";

const SHORTEST_VIEW = 100;
export class Timeline {
    constructor() {
        this.allRows = readRows();
        this.taskRows = this.allRows.filter(row => row.kind === "task");
        this.taskRows.forEach((row, i) => row.isLayered = row.layer > 0 || this.taskRows[i + 1]?.layer > 0);
        this.marks = this.taskRows.flatMap(row => row.marks);
        this.indexTasks();
        this.indexMessages();
        this.indexLinks();
        this.stageRow = data.stages.length > 1 ? rowOfStages() : null;
        this.extent = Timeline.extentOf(this.taskRows.flatMap(Timeline.endsOf));
        // What came shortly before the first task, such as its submission, is worth its room.
        const [first, last] = this.extent;
        /** @type {View} */
        this.home = [first > 0 && first < last / 10 ? 0 : first, last];
        this.limits =
            Timeline.extentOf([...this.allRows.flatMap(Timeline.endsOf), {begin: this.home[0], end: last}]);
        this.begin = this.home[0];
        this.end = last;
        /** @type {Mark} */
        this.selected = null;
        /** @type {number} */
        this.kernel = null;
        /** @type {Links} */
        this.links = {};
        const rows = [this.pathRow, ...this.allRows].filter(Boolean);
        this.rowsOfGroup =
            new Map(ROW_GROUPS.map(group => [group, rows.filter(row => group.kinds.includes(row.kind))]));
        this.wanted = new Map(); // the groups that the reader has turned on or off
    }

    // A task that a team ran has a mark for each member, and counts once.
    indexTasks() {
        /** @type {Map<number, TaskMark>} */
        this.tasks = new Map();
        const kernelTimes = new Map();
        for (const mark of this.marks) {
            if (mark.type === "task" && !this.tasks.has(mark.number))
                this.tasks.set(mark.number, mark);
            for (const {label, time} of mark.shares)
                kernelTimes.set(label, (kernelTimes.get(label) ?? 0) + time);
        }
        kernelTimes.delete(-1);
        const labels = [...kernelTimes.keys()].sort((a, b) => kernelTimes.get(b) - kernelTimes.get(a));
        this.labelOfKernel = new Map(labels.map(label => [textOf(label), label]));
        this.isWhole = this.marks.every(mark => mark.type === "task");
        this.choosePath();
        this.slowTasks = [...this.tasks.values()].filter(mark => mark.flags & (OUTLIER | WARM_UP));
    }

    // How many tasks of the critical path the mark holds. A stage has a path of its own.
    /** @param {Mark} mark @param {string} stage */
    tasksOnPath(mark, stage) {
        if (!(mark.flags & (stage ? STAGE_CRITICAL : CRITICAL)) ||
            (stage && stageAt(mark.end).name !== stage))
            return 0;
        return mark.type === "block" ? (stage ? mark.stageCritical : mark.critical) : 1;
    }

    /** @param {string} stage */
    pathOf(stage) {
        const isFirst = mark => mark.type === "block" || this.tasks.get(mark.number) === mark;
        return this.marks.filter(mark => this.tasksOnPath(mark, stage) && isFirst(mark))
            .sort((a, b) => a.begin - b.begin || a.end - b.end);
    }

    choosePath() {
        this.path = this.pathOf(selection.stage);
        this.pathRow = this.path.some(mark => mark.type === "block") ? null : rowOfPath(this.path);
    }

    // For each message: the mark of one of its ends, and the first task that waited for it.
    indexMessages() {
        this.messageRows =
            new Map(this.allRows.filter(row => row.kind === "send").map(row => [row.rank, row]));
        /** @type {Map<number, Mark>} */
        this.messages = new Map();
        /** @type {Map<number, TaskMark>} */
        this.consumers = new Map();
        for (const row of this.messageRows.values())
            for (const mark of row.marks.filter(mark => mark.type === "message"))
                if (row.rank === messageOf(mark).destination || !this.messages.has(messageOf(mark).id))
                    this.messages.set(messageOf(mark).id, mark);
        for (const mark of this.tasks.values()) {
            const id = mark.awaited && !unpack(mark.awaited).isOwn ? messageOf(mark)?.id : undefined;
            if (id !== undefined && !(this.consumers.get(id)?.begin <= mark.begin))
                this.consumers.set(id, mark);
        }
    }

    // The blocks of the merged tasks that a mark leads to, and the transfers that fed each task, first to last.
    indexLinks() {
        /** @type {Map<number, {mark: Mark, label: number}>} */
        this.mergedTasks = new Map();
        /** @type {Map<number, Feed[]>} */
        this.feeds = new Map();
        const addFeed = (task, feed) =>
            (this.feeds.get(task) ?? this.feeds.set(task, []).get(task)).push(feed);
        const written = new Map(this.allRows.map(row => [row.place, row]));
        for (const {row, mark: index, task, subject} of data.timeline.merged.map(unpack)) {
            const mark = written.get(row).marks[index];
            if (mark.row.kind === "task")
                this.mergedTasks.set(task, {mark, label: subject});
            else
                addFeed(task, {mark, data: subject});
        }
        for (const mark of this.allRows.filter(row => row.kind === "transfer").flatMap(row => row.marks))
            if (mark.type === "transfer" && mark.fed >= 0)
                addFeed(mark.fed, {mark, data: mark.data});
        this.feeds.forEach(feeds => feeds.sort((a, b) => a.mark.end - b.mark.end));
    }

    // The task's own mark, or the block that holds it.
    /** @param {number} number */
    markOfTask(number) {
        return this.tasks.get(number) ?? this.mergedTasks.get(number)?.mark;
    }

    /** @param {Row} row */
    static endsOf({marks}) {
        return marks.length ? [marks[0], marks.at(-1)] : [];
    }

    /** @param {Span[]} marks @returns {View} */
    static extentOf(marks) {
        let begin = Infinity, end = -Infinity;
        for (const mark of marks) {
            begin = Math.min(begin, mark.begin);
            end = Math.max(end, mark.end);
        }
        return [begin, Math.max(end, begin + SHORTEST_VIEW)];
    }

    /** @param {string} kernel */
    colourOf(kernel) {
        return cssColour(colourOfLabel(this.labelOfKernel.get(kernel) ?? -1));
    }

    // Gives the test of whether a task has all the facets, or a block may hold one that has.
    /** @param {Chosen} facets @returns {(mark: Mark) => boolean} */
    facetTest(facets) {
        const label = this.labelOfKernel.get(facets.kernel), rank = Number(facets.rank);
        const fits = CONTEXTS.map(({iteration, region}) => isWithin(iteration, facets.iteration, ".") &&
                                      isWithin(region, facets.region, "/"));
        const spans = ["iteration", "region"].map(facet => chosenSubject(facet, facets)).filter(Boolean);
        const hasContext = mark => contextsOf(mark)?.some(context => fits[context]) ??
            spans.every(span => mark.begin <= span.end && mark.end >= span.begin);
        return mark => (!("rank" in facets) || mark.row.rank === rank) &&
            (!("kernel" in facets) || mark.shares.some(part => part.label === label)) &&
            (!("stage" in facets) || stageAt(mark.end).name === facets.stage) &&
            (!("iteration" in facets || "region" in facets) || hasContext(mark));
    }

    /** @param {Chosen} facets */
    hasTaskIn(facets) {
        return this.marks.some(this.facetTest(facets));
    }

    /** @param {Chosen} source @returns {Mark} */
    itemOf({task, mark, gap}) {
        if (task !== undefined)
            return (/^\d+$/.test(task) && this.tasks.get(Number(task))) || null;
        const [, rowIndex, index] = (/^(\d+)\.(\d+)$/.exec(mark ?? gap) ?? []).map(Number);
        const row = this.allRows[rowIndex];
        if (gap === undefined)
            return row?.marks[index] ?? null;
        return row?.kind === "task" && index <= row.marks.length ? gapBefore(row, index, this.extent) : null;
    }

    // The selection with this item, or with none. A rank that would hide the item, or its message, gives way.
    /** @param {Mark} item @param {Chosen} facets @returns {Chosen} */
    selectionWith(item, facets = pick(selection, FACETS)) {
        if (!item)
            return facets;
        const place = `${item.row.index}.${item.index}`;
        const isHidden = String(item.row.rank) !== facets.rank || item.type === "message";
        return {
            ...(isHidden ? without(facets, "rank") : facets),
            ...(item.type === "task"    ? {task: String(item.number)} :
                    item.type === "gap" ? {gap: place} :
                                          {mark: place})
        };
    }

    // For a link from another part of the page. Of the facets, those stay that the item has.
    /** @param {Mark} item @param {Chosen} facets @returns {State} */
    stateOf(item, facets = pick(selection, FACETS)) {
        const fits = facet => item.type !== "task" || this.facetTest(pick(facets, [facet]))(item);
        return {selection: this.selectionWith(item, pick(facets, FACETS.filter(fits))), place: "timeline"};
    }

    // From within the timeline: the view moves only if it must.
    /** @param {Mark} item @param {boolean} isStep */
    select(item, isStep = false) {
        if (item?.type === "slice" && item.stage)
            return toggleFacet("stage", item.stage);
        const isOutside = item && (item.end < this.begin || item.begin > this.end);
        const shift = isOutside ? (item.begin + item.end - this.begin - this.end) / 2 : 0;
        this.clicked = item;
        go({selection: this.selectionWith(item), view: [this.begin + shift, this.end + shift]}, isStep);
    }

    // For a link within the timeline: the view moves or widens as far as it must to show the item whole.
    /** @param {Mark} item @param {boolean} isStep */
    visit(item, isStep = false) {
        if (!item)
            return;
        const isInside = item.begin >= this.begin && item.end <= this.end;
        const middle = (item.begin + item.end) / 2;
        const half = Math.max(this.end - this.begin, 1.2 * (item.end - item.begin)) / 2;
        this.clicked = item;
        go({selection: this.selectionWith(item), view: isInside ? this.view : [middle - half, middle + half]},
           isStep);
    }

    // From a task to the transfer or the message that it got last, and from those to their task.
    visitCounterpart() {
        const item = this.selected, {message, effect} = this.links;
        if (item?.type === "task")
            this.visit(this.feeds.get(item.number)?.at(-1).mark ?? this.messages.get(message?.id));
        else
            this.visit(effect);
    }

    /** @returns {View} */
    get view() {
        return [this.begin, this.end];
    }

    /** @param {number} begin @param {number} end @returns {View} */
    limited(begin, end) {
        const [first, last] = this.limits, length = clamp(end - begin, SHORTEST_VIEW, last - first);
        begin = clamp((begin + end - length) / 2, first, last - length);
        return [begin, begin + length];
    }

    // An item with its message, if it has one, and room on both sides.
    /** @param {Mark} item @param {number} margin */
    viewAround(item, margin) {
        const message = this.linksOf(item).message;
        const [begin, end] = Timeline.extentOf(
            [item, ...(message ? [{begin: message.sent, end: message.sent + message.time}] : [])]);
        return this.limited(begin - (end - begin) * margin, end + (end - begin) * margin);
    }

    // What a selection implies: the time that its facets share, or less if its item would be too small there.
    /** @param {Chosen} source */
    viewOf(source) {
        const spans =
            TIME_FACETS.map(facet => chosenSubject(facet, source)).filter(span => span?.end > span?.begin);
        const begin = Math.max(...spans.map(span => span.begin)),
              end = Math.min(...spans.map(span => span.end));
        const margin = (end - begin) / 25;
        const view = spans.length && begin < end ? this.limited(begin - margin, end + margin) : this.home;
        const item = this.itemOf(source), near = item && this.viewAround(item, 4);
        return near &&
                (near[1] - near[0] < (view[1] - view[0]) / 5 || item.begin > view[1] || item.end < view[0]) ?
            near :
            view;
    }

    // The reader's own zoom lasts until another stretch of time is selected.
    /** @param {Chosen} next */
    viewAfter(next) {
        return TIME_FACETS.every(facet => next[facet] === selection[facet]) ? this.view : this.viewOf(next);
    }

    // The task that an item waited for, the message between them, and the task that could then start.
    /** @param {Mark} item @returns {Links} */
    linksOf(item) {
        if (item?.type === "message") {
            const message = messageOf(item);
            return {
                message,
                cause: this.markOfTask(message.producer),
                effect: this.consumers.get(message.id)
            };
        }
        if (item?.type === "transfer")
            return {effect: this.markOfTask(item.fed)};
        const effect = item?.type === "gap" ? taskBehindGap(item) ?? item.next : item;
        if (effect?.type !== "task")
            return {};
        return {message: messageOf(effect), cause: this.markOfTask(neededBy(effect)), effect};
    }

    dim() {
        const facets = pick(selection, FACETS), test = this.facetTest(facets);
        const inRegion = this.facetTest(pick(facets, ["region"]));
        this.kernel = this.labelOfKernel.get(facets.kernel) ?? null;
        this.isNarrowed = Object.keys(facets).length > 0;
        for (const mark of [...this.marks, ...(this.pathRow?.marks ?? [])])
            mark.isDim = this.isNarrowed && !test(mark);
        for (const row of this.allRows.filter(row => row.kind === "region"))
            row.marks.forEach(mark => mark.isDim = mark.type === "slice" && !inRegion(mark));
        this.stageRow?.marks.forEach(mark => mark.isDim =
                                         "stage" in facets && data.stages[mark.index].name !== facets.stage);
    }

    // Takes up the selection. Without a view, it shows the one that the selection implies.
    /** @param {View} view */
    follow(view) {
        const item = this.itemOf(selection);
        const isMember =
            item?.type === "task" && this.clicked?.type === "task" && this.clicked.number === item.number;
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
    reveal() {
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
    start() {
        this.painter = new Painter(document.querySelector("canvas"), this);
        this.controls = new Controls(this);
    }

    /** @param {Row} row */
    static isOfSelectedRank(row) {
        return !selection.rank || String(row.rank) === selection.rank;
    }

    /** @param {RowGroup} group */
    shows(group) {
        const rows = this.rowsOfGroup.get(group).filter(Timeline.isOfSelectedRank).length;
        const isEvidence = data.diagnosis?.findings.some(({kind}) => kind === group.finding);
        return this.wanted.get(group) ?? rows <= group.most + (isEvidence ? 7 : 0);
    }

    chooseRows() {
        const hidden = ROW_GROUPS.filter(group => !this.shows(group)).flatMap(group => group.kinds);
        this.showsPath = !hidden.includes("path");
        const rows = [this.stageRow, this.showsPath && this.pathRow].filter(Boolean);
        for (const row of this.allRows) {
            row.isShown =
                row === this.selected?.row || (Timeline.isOfSelectedRank(row) && !hidden.includes(row.kind));
            if (!row.isShown)
                continue;
            if (data.run.ranks > 1 && rows.at(-1)?.rank !== row.rank)
                rows.push({kind: "rank", name: `Rank ${row.rank}`, rank: row.rank});
            rows.push(row);
        }
        return rows;
    }

    // The workers share the height that the window leaves beside the controls and a task's details.
    layOut() {
        const scroller = byId("scroller"),
              room = isPrinting() ? clamp(12 * this.taskRows.length, 450, 800) :
                                    Math.max(innerHeight - 290, 280);
        this.rows = this.chooseRows();
        const workers = this.rows.filter(row => row.kind === "task").length;
        const curves = this.rows.filter(row => row.curve).length;
        const heights = {path: 16, stage: 16, send: 10, rank: 18};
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
    draw() {
        const length = this.end - this.begin, place = time => instant(time, length / 100, this.end);
        this.scroll = Math.round(byId("scroller").scrollTop);
        this.painter.draw();
        byId("tip").hidden = true;
        byId("range").textContent = `${nanoseconds(length)}, from ${place(this.begin)} to ${place(this.end)}`;
    }

    /** @param {number} begin @param {number} end */
    show(begin, end) {
        [this.begin, this.end] = this.limited(begin, end);
        this.draw();
        noteAddress();
    }

    // By default it zooms around the selection if that is in view, and else around the middle.
    /** @param {number} factor @param {number} [around] */
    zoom(factor, around) {
        const mark = this.selected, middle = mark ? (mark.begin + mark.end) / 2 : NaN;
        around ??= middle > this.begin && middle < this.end ? middle : (this.begin + this.end) / 2;
        factor = Math.max(factor, SHORTEST_VIEW / (this.end - this.begin));
        this.show(around + (this.begin - around) * factor, around + (this.end - around) * factor);
    }

    /** @param {number} share */
    move(share) {
        const shift = share * (this.end - this.begin);
        this.show(this.begin + shift, this.end + shift);
    }

    fitSelection() {
        this.show(...(this.selected ? this.viewAround(this.selected, 2) : this.viewOf(selection)));
    }

    // With nothing selected, any step goes to the first task in view. Steps along a row skip what is dimmed.
    /** @param {number} marks @param {number} rowCount */
    step(marks, rowCount) {
        const rows = this.rows.filter(row => row.isShown && row.marks.length), mark = this.selected;
        if (!mark?.row.isShown) {
            const firsts = rows.filter(row => row.kind === "task")
                               .map(row => row.marks.find(mark => mark.end >= this.begin && !mark.isDim));
            return this.select(firsts.find(mark => mark?.begin <= this.end) ?? firsts.find(Boolean));
        }
        const row = rows[rows.indexOf(mark.row) + rowCount];
        const middle = (Math.max(mark.begin, this.begin) + Math.min(mark.end, this.end)) / 2;
        let index = mark.index + (mark.type === "gap" ? Math.min(marks, 0) : marks);
        while (marks && mark.row.marks[index]?.isDim)
            index += marks;
        this.select((marks ? mark.row.marks[index] : row && nearestMark(row, middle)) ?? mark, true);
    }

    // The selected item's index in the path, or -1.
    placeOnPath() {
        const mark = this.selected;
        return this.path.indexOf(mark?.type === "task" ? this.tasks.get(mark.number) : mark);
    }

    // From an item that is not on the path, a step goes to the path's next or previous task in time. With no
    // item, it starts at the first selected task of the path in view.
    /** @param {number} steps @param {boolean} isStep */
    stepOnPath(steps, isStep = false) {
        const path = this.path, place = this.placeOnPath();
        const from = this.selected ?? path.find(mark => mark.begin >= this.begin && !mark.isDim) ?? this;
        const next = firstIndex(path.length, i => path[i].begin >= from.begin);
        const index = place >= 0 ? place + steps : steps > 0 ? next + steps - 1 : next + steps;
        this.visit(path[clamp(index, 0, path.length - 1)], isStep && place >= 0);
    }

    // In a worker's row, what is no mark is a gap. In the path's row, any point gives the nearest task.
    /** @param {{x: number, y: number}} point @returns {Mark} */
    itemAt({x, y}) {
        const REACH = 4, time = this.painter.time(x);
        const row = this.rows[firstIndex(this.rows.length, i => this.rows[i].top > y + this.scroll) - 1];
        if (x < -REACH || y < AXIS_HEIGHT || !row?.marks)
            return null;
        const mark = nearestMark(row, time);
        if (mark &&
            (row.kind === "path" ||
             (this.painter.x(mark.begin) - REACH < x && x < this.painter.x(mark.end) + REACH) ||
             (x > this.painter.width && mark.end >= this.end)))
            return mark.original ?? mark;
        const gap = row.kind === "task" && gapBefore(row, markFrom(row, time), this.extent);
        return gap && gap.begin <= time && time <= gap.end ? gap : null;
    }
}
