// The timeline's buttons, keys and pointer, and the details of what is selected.

import {data} from "./data.js";
import {markDetails, markTip} from "./details.js";
import {byId, cssColour, element, swatch, targetOf} from "./dom.js";
import {live} from "./live.js";
import {LABELS, offCoreOf} from "./marks.js";
import {clamp, sum} from "./numbers.js";
import {ROW_GROUPS} from "./rows.js";
import {dropFacet, facetLink, go, scrollToPlace, toggleFacet} from "./selection.js";
import {chosenStage, selection} from "./state.js";
import {count} from "./units.js";

const MOST_KERNEL_KEYS = 16;

export class Controls {
    /** @param {Timeline} timeline */
    constructor(timeline) {
        this.timeline = timeline;
        this.painter = timeline.painter;
        this.rankMenu = document.querySelector("select");
        this.setUpToolbar();
        this.setUpDock();
        this.setUpPointer(byId("canvas"));
        byId("kernel-keys").append(live(() => this.keys()));
        addEventListener("keydown", event => this.press(event));
        addEventListener("scroll", () => byId("tip").hidden = true);
        byId("scroller").addEventListener("scroll", () => timeline.draw());
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => timeline.layOut());
        // After a click the keys are the timeline's: Enter, above all, must not press that button again. So
        // they are if a key has pressed a button that is then gone.
        byId("timeline").addEventListener("click", event => {
            const focused = document.activeElement;
            const isLost = !focused.matches("#timeline :enabled") || !focused.checkVisibility();
            if ((event.detail || isLost) && targetOf(event).closest("button, label"))
                byId("scroller").focus({preventScroll: true});
        });
    }

    setUpToolbar() {
        const timeline = this.timeline, rows = timeline.allRows;
        const ranks = [...new Set(rows.map(row => row.rank))];
        ranks.forEach(rank => this.rankMenu.append(element("option", {value: rank}, `Rank ${rank}`)));
        this.rankMenu.hidden = ranks.length < 2;
        this.rankMenu.addEventListener(
            "change",
            () => this.rankMenu.value ? toggleFacet("rank", this.rankMenu.value) : dropFacet("rank"));
        this.setUpRowMenu();
        Controls.onClicks({
            "zoom-in": () => timeline.zoom(1 / 2),
            "zoom-out": () => timeline.zoom(2),
            earlier: () => timeline.move(-1 / 4),
            later: () => timeline.move(1 / 4),
            "zoom-reset": () => timeline.show(...timeline.home),
            "follow-path": () => timeline.stepOnPath(timeline.placeOnPath() < 0 ? 1 : 0),
        });
    }

    setUpRowMenu() {
        const timeline = this.timeline, menu = /** @type {HTMLDetailsElement} */ (byId("row-menu"));
        const groups = ROW_GROUPS.filter(group => timeline.rowsOfGroup.get(group).length);
        this.boxes = new Map(groups.map(group => {
            const change = ({target}) => {
                timeline.wanted.set(group, target.checked);
                timeline.layOut();
                this.showRowMenu();
            };
            return [group, element("input", {type: "checkbox", change})];
        }));
        this.boxes.forEach((box, {name}) =>
                               menu.lastElementChild.append(element("label", {}, box, ` ${name}`)));
        addEventListener("pointerdown", event => menu.open &&= menu.contains(targetOf(event)));
    }

    // The menu's title names what is hidden, as nothing else would tell that the run has it.
    showRowMenu() {
        this.boxes.forEach((box, group) => box.checked = this.timeline.shows(group));
        const hidden = [...this.boxes].filter(([, box]) => !box.checked).map(([group]) => group.name);
        const words = hidden.length > 2 ? count(hidden.length, "kind") : hidden.join(" and ");
        byId("row-menu").firstChild.textContent = words ? `Rows (${words} hidden)` : "Rows";
    }

    setUpDock() {
        const timeline = this.timeline;
        document.body.append(byId("tip"));
        byId("details").append(live(() => timeline.selected && markDetails(timeline.selected),
                                    () => JSON.stringify([selection, timeline.selected?.row.index])));
        Controls.onClicks({
            "path-first": () => timeline.stepOnPath(-Infinity),
            "path-previous": () => timeline.stepOnPath(-1),
            "path-next": () => timeline.stepOnPath(1),
            "path-last": () => timeline.stepOnPath(Infinity),
            "fit-selection": () =>
                go({selection, view: timeline.viewAround(timeline.selected, 2), place: "timeline"}),
            deselect: () => timeline.select(null),
        });
    }

    /** @param {Record<string, () => void>} actions */
    static onClicks(actions) {
        for (const [id, action] of Object.entries(actions))
            byId(id).addEventListener("click", action);
    }

    // "7 of 25". A block counts for the tasks of the path that it holds.
    follow() {
        const {path, selected} = this.timeline, place = this.timeline.placeOnPath();
        const tasks = mark => this.timeline.tasksOnPath(mark, selection.stage);
        const all = (chosenStage() ?? data.timeline).pathTasks;
        const first = Math.min(sum(path.slice(0, Math.max(place, 0)).map(tasks)) + 1, all);
        const last = place < 0 ? first : Math.min(first + tasks(selected) - 1, all);
        this.showRowMenu();
        this.rankMenu.value = selection.rank ?? "";
        byId("dock").hidden = !selected;
        byId("path-controls").hidden = place < 0;
        byId("path-place").textContent =
            `${count(first)}${last > first ? ` to ${count(last)}` : ""} of ${count(all)}`;
        for (const id of ["path-first", "path-previous"])
            byId(id).toggleAttribute("disabled", place === 0);
        for (const id of ["path-next", "path-last"])
            byId(id).toggleAttribute("disabled", place === path.length - 1);
    }

    keys() {
        const {labelOfKernel, slowTasks, marks, allRows} = this.timeline;
        const names =
            [...labelOfKernel.keys()].filter((name, i) => i < MOST_KERNEL_KEYS || name === selection.kernel);
        const transferLabels =
            new Set(allRows.filter(row => row.kind === "transfer")
                        .flatMap(row => row.marks.flatMap(mark => mark.shares.map(part => part.label))));
        const key = (className, text) =>
            element("span", {class: "faint"}, element("span", {class: `swatch ${className}`}), text);
        return element(
            "div", {class: "keys"},
            names.map(name =>
                          facetLink("kernel", name, [swatch(this.timeline.colourOf(name)), name], "name")),
            labelOfKernel.size > names.length && `and ${count(labelOfKernel.size - names.length)} more`,
            LABELS.filter((_, label) => transferLabels.has(label))
                .map(({name, colour}) => element("span", {class: "faint"}, swatch(cssColour(colour)), name)),
            key("path", "critical path"), slowTasks.length > 0 && key("slow", "slow task"),
            marks.some(mark => offCoreOf(mark) > (mark.end - mark.begin) / 10) &&
                key("off-core", "off its core"),
            allRows.some(row => row.kind === "ready") &&
                key("level",
                    "as many ready tasks as workers" +
                        (allRows.some(row => row.kind === "memory" &&
                                          row.curve.level(/** @type {CurveRow} */ (row))) ?
                             "; a memory's limit" :
                             "")));
    }

    // Letters and signs work from anywhere. Arrows and Enter have other uses, and need the timeline's focus.
    /** @param {KeyboardEvent} event */
    press(event) {
        const timeline = this.timeline, {top, bottom} = byId("scroller").getBoundingClientRect();
        const isInView = top < innerHeight - 100 && bottom > 100;
        const hasFocus = Boolean(targetOf(event).closest?.("#timeline"));
        const sideways = direction =>
            event.shiftKey ? timeline.move(direction / 4) : timeline.step(direction, 0);
        const action = {
            "+": () => timeline.zoom(1 / 2),
            "=": () => timeline.zoom(1 / 2),
            "-": () => timeline.zoom(2),
            "0": () => timeline.show(...timeline.home),
            n: () => timeline.stepOnPath(1, true),
            p: () => timeline.stepOnPath(-1, true),
            d: timeline.selected && (() => timeline.visit(timeline.links.cause)),
            t: timeline.selected && (() => timeline.visitCounterpart()),
            arrowleft: (hasFocus || isInView) && (() => sideways(-1)),
            arrowright: (hasFocus || isInView) && (() => sideways(1)),
            arrowup: hasFocus && isInView && (() => timeline.step(0, -1)),
            arrowdown: hasFocus && isInView && (() => timeline.step(0, 1)),
            enter: event.target === byId("scroller") && (() => timeline.fitSelection()),
        }[event.key.toLowerCase()];
        const isChoosing = event.target === this.rankMenu && event.key.length > 1;
        if (!action || isChoosing || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        if (!isInView)
            scrollToPlace("timeline");
        action();
    }

    // From the left edge of the rows, and from the top of the canvas.
    /** @param {MouseEvent} event */
    pointOf(event) {
        const {left, top} = this.painter.canvas.getBoundingClientRect();
        return {x: event.clientX - left - this.painter.left, y: event.clientY - top};
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const mark = this.timeline.itemAt(this.pointOf(event)), tip = byId("tip");
        tip.hidden = !mark;
        if (!mark)
            return;
        tip.textContent = markTip(mark);
        tip.style.left = "0";
        tip.style.left = `${clamp(event.clientX + 12, 0, document.body.clientWidth - tip.offsetWidth - 4)}px`;
        tip.style.top = `${event.clientY + 18}px`;
    }

    // A drag marks a stretch to zoom to; with Shift or a finger it moves the view.
    /** @param {Drag} drag @param {number} x */
    dragTo(drag, x) {
        drag.hasMoved ||= Math.abs(x - drag.from) > 4;
        if (drag.hasMoved && drag.moves) {
            this.timeline.move((drag.to - x) / this.painter.width);
        } else if (drag.hasMoved) {
            x = clamp(x, 0, this.painter.width);
            byId("brush").hidden = false;
            byId("brush").style.left = `${this.painter.left + Math.min(x, drag.from)}px`;
            byId("brush").style.width = `${Math.abs(x - drag.from)}px`;
        }
        drag.to = x;
    }

    /** @param {Drag} drag @param {{x: number, y: number}} point */
    drop({from, to, hasMoved, moves}, point) {
        if (!hasMoved)
            this.timeline.select(this.timeline.itemAt(point));
        else if (!moves)
            this.timeline.show(this.painter.time(Math.min(from, to)), this.painter.time(Math.max(from, to)));
    }

    // A plain turn of the wheel is left to scroll the page.
    /** @param {WheelEvent} event */
    turn(event) {
        const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        if (event.ctrlKey || event.metaKey)
            this.timeline.zoom(2 ** clamp(event.deltaY * scale / 60, -0.6, 0.6),
                               this.painter.time(this.pointOf(event).x));
        else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
            this.timeline.move((event.deltaX || event.deltaY) * scale / this.painter.width);
        else
            return;
        event.preventDefault();
    }

    /** @param {HTMLElement} canvas */
    setUpPointer(canvas) {
        let drag = null;
        const endDrag = () => {
            drag = null;
            byId("brush").hidden = true;
        };
        canvas.addEventListener("pointerdown", event => {
            const from = Math.max(this.pointOf(event).x, 0),
                  moves = event.shiftKey || event.pointerType === "touch";
            byId("scroller").focus({preventScroll: true});
            drag = event.button ? null : {from, to: from, moves, hasMoved: false};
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
        canvas.addEventListener("wheel", event => this.turn(event), {passive: false});
        this.setUpDoubleClick(canvas, endDrag);
    }

    // The first click may scroll the page, or open the details under the pointer. The second zooms where the
    // first was, whatever it hits.
    /** @param {HTMLElement} canvas @param {() => void} endDrag */
    setUpDoubleClick(canvas, endDrag) {
        let time = null;
        const isRepeat = event => event.detail > 1 && time !== null;
        window.addEventListener("mousedown", event => {
            if (isRepeat(event)) {
                event.preventDefault();
                endDrag();
                this.timeline.zoom(1 / 4, time);
            } else {
                time = event.target === canvas && !event.button ? this.painter.time(this.pointOf(event).x) :
                                                                  null;
            }
        }, {capture: true});
        window.addEventListener("click", event => isRepeat(event) && event.stopPropagation(),
                                {capture: true});
    }
}
