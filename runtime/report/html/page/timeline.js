// The timeline's state, and the controls that change it. Times are nanoseconds from the start of the run.

const SHORTEST_VIEW = 100, MOST_KERNEL_KEYS = 16, THREAD_KINDS = [ "region", "phase", "wait" ];

class Timeline
{
    constructor()
    {
        this.allRows = readRows();
        const marks = this.allRows.filter(row => row.kind === "task").flatMap(row => row.marks);
        const tasks = marks.filter(mark => mark.type === TASK);
        const critical =
            marks.filter(mark => mark.flags & CRITICAL).sort((a, b) => a.begin - b.begin || a.end - b.end);
        this.tasks = new Map(tasks.map(mark => [mark.fields[4], mark]));
        this.critical = critical;
        this.pathRow = critical.some(mark => mark.type === BLOCK) ? null : Timeline.rowOfPath(critical);
        this.hasSlowTasks = tasks.some(mark => mark.flags & (OUTLIER | WARM_UP));
        this.kernels = Timeline.kernelsByTime(marks);
        this.home = Timeline.extent(this.allRows.filter(row => row.kind === "task"));
        // What came shortly before the first task, such as its submission, is worth its room.
        if (this.home[0] > 0 && this.home[0] < this.home[1] / 10)
            this.home[0] = 0;
        const whole = Timeline.extent(this.allRows);
        this.limits = [ Math.min(whole[0], this.home[0]), Math.max(whole[1], this.home[1]) ];
        [this.begin, this.end] = this.home;
        this.selected = this.cause = this.kernel = null;
    }

    // The path's tasks once more, in one row, where its gaps stand out.
    static rowOfPath(path)
    {
        const row = {kind : "path", name : "critical path", depth : 0};
        row.marks = path.map(mark => ({...mark, row, flags : 0, original : mark}));
        return row;
    }

    static kernelsByTime(marks)
    {
        const times = new Map();
        for (const {parts} of marks)
            for (let i = 0; i < parts.length; i += 2)
                times.set(parts[i], (times.get(parts[i]) ?? 0) + parts[i + 1]);
        times.delete(-1);
        return [...times.keys() ].sort((a, b) => times.get(b) - times.get(a));
    }

    static extent(rows)
    {
        let begin = Infinity, end = -Infinity;
        for (const {marks} of rows.filter(row => row.marks.length)) {
            begin = Math.min(begin, marks[0].begin);
            end = Math.max(end, marks[marks.length - 1].end);
        }
        return [ begin, Math.max(end, begin + SHORTEST_VIEW) ];
    }

    colourOf(name)
    {
        const label = this.kernels.find(label => textOf(label) === name);
        return label === undefined ? "var(--other)" : cssColour(colourOfLabel(label));
    }

    // Call it once the parts are in the page.
    start()
    {
        this.scroller = byId("scroller");
        this.painter = new Painter(byId("canvas"), this);
        this.setUpToolbar();
        this.setUpKernelKeys();
        this.setUpPointer(byId("canvas"));
        this.scroller.addEventListener("keydown", event => this.press(event));
        this.scroller.addEventListener("scroll", () => this.draw());
        new ResizeObserver(() => this.layOut()).observe(this.scroller);
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.layOut());
        this.layOut();
    }

    setUpToolbar()
    {
        const ranks = [...new Set(this.allRows.map(row => row.rank)) ];
        const threadRows = this.allRows.filter(row => THREAD_KINDS.includes(row.kind)).length;
        byId("rank").append(...ranks.map(rank => element("option", {value : rank}, `Rank ${rank}`)));
        byId("rank").hidden = ranks.length < 2;
        byId("show-threads").checked = threadRows <= 10;
        byId("show-threads").parentNode.hidden = !threadRows;
        for (const id of ["rank", "show-path", "show-threads"])
            byId(id).addEventListener("change", () => this.layOut());
        byId("zoom-in").addEventListener("click", () => this.zoom(1 / 2));
        byId("zoom-out").addEventListener("click", () => this.zoom(2));
        byId("earlier").addEventListener("click", () => this.move(-1 / 4));
        byId("later").addEventListener("click", () => this.move(1 / 4));
        byId("zoom-reset").addEventListener("click", () => this.show(...this.home));
    }

    setUpKernelKeys()
    {
        const labels = this.kernels.slice(0, MOST_KERNEL_KEYS), more = this.kernels.length - labels.length;
        const choose = label => {
            this.kernel = this.kernel === label ? null : label;
            buttons.forEach((button, i) => button.setAttribute("aria-pressed", labels[i] === this.kernel));
            this.draw();
        };
        const buttons = labels.map(
            label => element("button", {class : "name", "aria-pressed" : false, click : () => choose(label)},
                             swatch(cssColour(colourOfLabel(label))), textOf(label)));
        const key = (className, text) =>
            element("span", {class : "faint"}, element("span", {class : className}), text);
        byId("kernel-keys")
            .append(...buttons, ...(more ? [ `and ${count(more)} more` ] : []),
                    key("swatch path", "critical path"),
                    key("swatch workers", "as many ready tasks as workers"),
                    ...(this.hasSlowTasks ? [ key("swatch slow", "slow task") ] : []));
    }

    chooseRows()
    {
        const rank = byId("rank").value, showsThreads = byId("show-threads").checked;
        const rows = this.showsPath && this.pathRow ? [ this.pathRow ] : [];
        for (const row of this.allRows) {
            row.isShown =
                (!rank || row.rank === Number(rank)) && (showsThreads || !THREAD_KINDS.includes(row.kind));
            if (!row.isShown)
                continue;
            if (data.run.ranks > 1 && rows[rows.length - 1]?.rank !== row.rank)
                rows.push({kind : "rank", name : `Rank ${row.rank}`, rank : row.rank});
            rows.push(row);
        }
        return rows;
    }

    layOut()
    {
        this.showsPath = byId("show-path").checked;
        this.rows = this.chooseRows();
        const rowsOf = kind => this.rows.filter(row => row.kind === kind).length;
        const heights = {
            task : clamp(Math.floor(340 / rowsOf("task")), 5, 36),
            ready : clamp(Math.floor(90 / rowsOf("ready")), 26, 56),
            path : 18,
            send : 10,
            rank : 20
        };
        let top = AXIS_HEIGHT;
        for (const row of this.rows) {
            row.top = top;
            row.height = heights[row.kind] ?? 15;
            row.indent = data.run.ranks > 1 && row.isShown ? 8 : 0;
            top += row.height + (row.height > 15 ? 3 : row.height > 8 ? 2 : 1);
        }
        byId("sheet").style.height = `${top}px`;
        this.painter.resize(this.scroller.clientWidth, Math.max(this.scroller.clientHeight, 1));
        this.draw();
    }

    draw()
    {
        const length = this.end - this.begin, place = time => instant(time, length / 100, this.end);
        this.scroll = Math.round(this.scroller.scrollTop);
        this.painter.draw();
        byId("range").value = `${nanoseconds(length)}, from ${place(this.begin)} to ${place(this.end)}`;
    }

    show(begin, end)
    {
        const [first, last] = this.limits, length = clamp(end - begin, SHORTEST_VIEW, last - first);
        this.begin = clamp((begin + end - length) / 2, first, last - length);
        this.end = this.begin + length;
        this.draw();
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

    frame(begin, end, margin)
    {
        this.show(begin - (end - begin) * margin, end + (end - begin) * margin);
    }

    // Shows a stretch that a table names, and selects the task that fills it, if one does.
    reveal(begin, end)
    {
        const fills = mark =>
            mark && Math.abs(mark.begin - begin) + Math.abs(mark.end - end) < 2 + (end - begin) / 1000;
        const rows = this.allRows.filter(row => row.kind === "task");
        const task = rows.map(row => nearestMark(row, (begin + end) / 2)).find(fills);
        this.frame(begin, end, task ? 1 : 0.02);
        this.select(task ?? null);
        byId("timeline").scrollIntoView();
        this.scroller.focus({preventScroll : true});
    }

    select(mark)
    {
        const link = id => {
            const task = this.tasks.get(id), click = () => {
                this.select(task);
                this.scroller.focus();
            };
            return task ? element("button", {class : "link", click}, `${markTitle(task)}, task ${id}`)
                        : `task ${id}`;
        };
        const back = mark?.type === TASK && mark.fields[14];
        this.selected = mark;
        this.cause = back ? this.tasks.get(mark.fields[4] - back) : null;
        byId("details").replaceChildren(...(mark ? markDetails(mark, link) : []));
        if (mark)
            this.bringIntoView(mark);
        this.draw();
    }

    bringIntoView({row, begin, end})
    {
        if (!row.isShown) {
            byId("rank").value = "";
            this.layOut();
        }
        if (end < this.begin || begin > this.end)
            this.move(((begin + end) / 2 - this.begin) / (this.end - this.begin) - 1 / 2);
        const lowest = row.top + row.height + 2 - this.scroller.clientHeight;
        this.scroller.scrollTop = clamp(this.scroller.scrollTop, lowest, row.top - AXIS_HEIGHT);
    }

    // With nothing selected, any step goes to the first task in view.
    step(marks, rowCount)
    {
        const rows = this.rows.filter(row => row.isShown && row.marks.length), mark = this.selected;
        if (!mark?.row.isShown) {
            const row = rows.find(row => row.kind === "task");
            return this.select(row ? nearestMark(row, this.begin) : null);
        }
        const row = rows[rows.indexOf(mark.row) + rowCount];
        const middle = (Math.max(mark.begin, this.begin) + Math.min(mark.end, this.end)) / 2;
        this.select((marks ? mark.row.marks[mark.index + marks] : row && nearestMark(row, middle)) ?? mark);
    }

    stepOnPath(direction)
    {
        const path = this.critical, place = path.indexOf(this.selected);
        const next = firstIndex(path.length, i => path[i].begin >= (this.selected ?? this).begin);
        const index = place >= 0 ? place + direction : direction > 0 ? next : next - 1;
        this.select(path[clamp(index, 0, path.length - 1)] ?? null);
    }

    press(event)
    {
        const sideways = direction => event.shiftKey ? this.move(direction / 4) : this.step(direction, 0);
        const action = {
            "+" : () => this.zoom(1 / 2),
            "=" : () => this.zoom(1 / 2),
            "-" : () => this.zoom(2),
            "0" : () => this.show(...this.home),
            arrowleft : () => sideways(-1),
            arrowright : () => sideways(1),
            arrowup : () => this.step(0, -1),
            arrowdown : () => this.step(0, 1),
            n : () => this.stepOnPath(1),
            p : () => this.stepOnPath(-1),
            enter : () => this.selected && this.frame(this.selected.begin, this.selected.end, 2),
            escape : () => this.select(null),
        }[event.key.toLowerCase()];
        if (!action || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        action();
    }

    // From the left edge of the rows, and from the top of the canvas.
    pointOf(event)
    {
        const {left, top} = this.painter.canvas.getBoundingClientRect();
        return {x : event.clientX - left - this.painter.left, y : event.clientY - top};
    }

    markAt({x, y})
    {
        const row = this.rows[firstIndex(this.rows.length, i => this.rows[i].top > y + this.scroll) - 1];
        const mark = x >= 0 && y >= AXIS_HEIGHT && row?.marks && nearestMark(row, this.painter.time(x));
        return mark && this.painter.x(mark.begin) - 3 < x && x < this.painter.x(mark.end) + 3
                   ? mark.original ?? mark
                   : null;
    }

    hover(event)
    {
        const mark = this.markAt(this.pointOf(event)), tip = byId("tip");
        tip.hidden = !mark;
        if (!mark)
            return;
        tip.textContent = markTip(mark);
        tip.style.left = "0";
        tip.style.left = `${clamp(event.clientX + 12, 0, document.body.clientWidth - tip.offsetWidth - 4)}px`;
        tip.style.top = `${event.clientY + 18}px`;
    }

    // A drag marks a stretch to zoom to; with Shift or a finger it moves the view.
    dragTo(drag, x)
    {
        drag.hasMoved ||= Math.abs(x - drag.from) > 4;
        if (drag.hasMoved && drag.moves) {
            this.move((drag.to - x) / this.painter.width);
        } else if (drag.hasMoved) {
            x = clamp(x, 0, this.painter.width);
            byId("brush").hidden = false;
            byId("brush").style.left = `${this.painter.left + Math.min(x, drag.from)}px`;
            byId("brush").style.width = `${Math.abs(x - drag.from)}px`;
        }
        drag.to = x;
    }

    drop({from, to, hasMoved, moves}, point)
    {
        if (!hasMoved)
            this.select(this.markAt(point));
        else if (!moves)
            this.show(this.painter.time(Math.min(from, to)), this.painter.time(Math.max(from, to)));
    }

    // A plain turn of the wheel is left to scroll the page.
    turn(event)
    {
        const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        if (event.ctrlKey || event.metaKey)
            this.zoom(2 ** clamp(event.deltaY * scale / 60, -0.6, 0.6),
                      this.painter.time(this.pointOf(event).x));
        else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
            this.move((event.deltaX || event.deltaY) * scale / this.painter.width);
        else
            return;
        event.preventDefault();
    }

    setUpPointer(canvas)
    {
        let drag = null;
        const endDrag = () => {
            drag = null;
            byId("brush").hidden = true;
        };
        canvas.addEventListener("pointerdown", event => {
            const from = Math.max(this.pointOf(event).x, 0),
                  moves = event.shiftKey || event.pointerType === "touch";
            drag = event.button ? null : {from, to : from, moves, hasMoved : false};
            byId("tip").hidden = true;
        });
        window.addEventListener("pointermove", event => drag && this.dragTo(drag, this.pointOf(event).x));
        window.addEventListener("pointerup", event => {
            if (drag)
                this.drop(drag, this.pointOf(event));
            endDrag();
        });
        window.addEventListener("pointercancel", endDrag);
        canvas.addEventListener("pointermove", event => drag || this.hover(event));
        canvas.addEventListener("pointerleave", () => byId("tip").hidden = true);
        canvas.addEventListener("dblclick",
                                event => this.zoom(1 / 4, this.painter.time(this.pointOf(event).x)));
        canvas.addEventListener("wheel", event => this.turn(event), {passive : false});
    }
}
