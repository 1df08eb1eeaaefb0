// Draws one frame of the timeline. A mark wide enough to see is a box. Narrower ones add up in their column
// of pixels, which is filled as far as the row was busy, so that no task or gap is lost between pixels.

import {drawCurve} from "./curves.js";
import {cssColour} from "./dom.js";
import {colourOfLabel, LABELS, markFrom, markTitle, messageOf, offCoreOf, OUTLIER, WARM_UP} from "./marks.js";
import {clamp, firstIndex, roundStep} from "./numbers.js";
import {selection} from "./state.js";
import {instant} from "./units.js";

export const AXIS_HEIGHT = 22, NARROWEST_BOX = 3, TEXT_HEIGHT = 13, RIGHT_MARGIN = 8;
const MOST_MESSAGE_LINES = 60, DIM = 0.16, DIM_TEXT = 0.45;

export class Painter {
    // The view has the rows, each with its top and height, and the stretch of time to show.
    /** @param {HTMLCanvasElement} canvas @param {Timeline} view */
    constructor(canvas, view) {
        this.canvas = canvas;
        this.view = view;
        this.pen = canvas.getContext("2d");
        this.dense = document.createElement("canvas");
        // A shade is twice a label, and 1 more where it is dimmed. These are one column's times, by shade
        // + 2.
        this.shadeTimes = new Float64Array(2 * LABELS.length + 2);
        this.colours = LABELS.map(label => cssColour(label.colour));
    }

    /** @param {number} width @param {number} height */
    resize(width, height) {
        const ratio = window.devicePixelRatio;
        this.height = height;
        this.left = width < 600 ? 92 : 124;
        this.width = Math.max(width - this.left - RIGHT_MARGIN, 1);
        this.canvas.style.height = `${height}px`;
        this.canvas.width = Math.round(width * ratio);
        this.canvas.height = Math.round(height * ratio);
        this.pen.scale(ratio, ratio);
        this.dense.width = this.width;
        this.dense.height = height;
        this.image = new ImageData(this.width, height);
        this.pixels = new Uint32Array(this.image.data.buffer);

        const style = getComputedStyle(this.canvas);
        const names =
            ["card", "text", "faint", "line", "lane", "accent", "executing", "scheduling", "transfers"];
        this.theme = Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`)]));
        this.pen.font = `11px ${style.fontFamily}`;
        this.pen.textBaseline = "middle";
    }

    // From the left edge of the rows, and never so far outside that a canvas would lose precision.
    /** @param {number} time */
    x(time) {
        const {begin, end} = this.view;
        return clamp((time - begin) / (end - begin) * this.width, -1e7, 1e7);
    }

    /** @param {number} x */
    time(x) {
        return this.view.begin + x / this.width * (this.view.end - this.view.begin);
    }

    /** @param {Row} row */
    y(row) {
        return row.top - this.view.scroll;
    }

    /**
     * @param {string | CanvasPattern} colour
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     */
    box(colour, x, y, width, height) {
        this.pen.fillStyle = colour;
        this.pen.fillRect(x, y, width, height);
    }

    // Cuts the text short to fit, and leaves out a stub that would say nothing.
    /**
     * @param {string} colour
     * @param {string} text
     * @param {number} x
     * @param {number} y
     * @param {number} room
     */
    text(colour, text, x, y, room) {
        const longest = Math.floor(room / 3), fits = text => this.pen.measureText(text).width <= room;
        if (text.length > longest || !fits(text)) {
            const tooLong =
                firstIndex(Math.min(text.length, longest), length => !fits(text.slice(0, length) + "…"));
            text = tooLong > 5 ? text.slice(0, tooLong - 1) + "…" : "";
        }
        this.pen.fillStyle = colour;
        this.pen.fillText(text, x, y);
    }

    draw() {
        const pen = this.pen;
        const rows = this.view.rows.filter(row => this.y(row) + row.height > 0 && this.y(row) < this.height);
        this.box(this.theme.card, 0, 0, this.left + this.width + RIGHT_MARGIN, this.height);
        pen.save();
        pen.translate(this.left, 0);
        pen.beginPath();
        pen.rect(0, 0, this.width, this.height);
        pen.clip();
        this.drawRows(rows.filter(row => row.marks));
        this.drawMessages();
        this.drawSelection();
        pen.restore();
        this.drawNames(rows);
        this.drawAxis();
    }

    /** @param {Row[]} rows */
    drawNames(rows) {
        let free = -Infinity;
        for (const row of rows) {
            const lines = row.curve ? [row.name, row.legend] : [row.name];
            const middle = this.y(row) + (row.height - (lines.length - 1) * TEXT_HEIGHT) / 2;
            if (row.kind === "rank")
                this.box(this.theme.line, 0, this.y(row), this.left + this.width, 1);
            if (row.depth || middle < free)
                continue;
            const room = this.left - row.indent - 6;
            lines.forEach((line, i) => this.text(i ? this.theme.faint : this.theme.text, line, row.indent,
                                                 middle + i * TEXT_HEIGHT, room));
            free = middle + lines.length * TEXT_HEIGHT - 2;
        }
    }

    drawAxis() {
        const {begin, end} = this.view, unitOf = Math.max(Math.abs(begin), Math.abs(end));
        const room = this.pen.measureText(instant(end, (end - begin) / 20)).width + 36;
        const step = roundStep(Math.max((end - begin) * room / this.width, 1));
        this.box(this.theme.card, 0, 0, this.left + this.width + RIGHT_MARGIN, AXIS_HEIGHT - 1);
        for (let tick = Math.ceil(begin / step); tick * step <= end; tick++) {
            const x = Math.round(this.x(tick * step)), label = instant(tick * step, step, unitOf);
            this.box(this.theme.line, this.left + x, 2, 1, AXIS_HEIGHT - 3);
            if (x + 4 + this.pen.measureText(label).width <= this.width)
                this.text(this.theme.faint, label, this.left + x + 4, 9, this.width);
        }
    }

    /** @param {Row[]} rows */
    drawRows(rows) {
        this.pixels.fill(0);
        const boxes = [], flagged = [];
        for (const row of rows) {
            this.box(this.theme.lane, 0, this.y(row), this.width, row.height);
            if (row.curve)
                drawCurve(this, /** @type {CurveRow} */ (row));
            else
                this.sortMarks(row, boxes, flagged);
        }
        this.dense.getContext("2d").putImageData(this.image, 0, 0);
        this.pen.imageSmoothingEnabled = false;
        this.pen.drawImage(this.dense, 0, 0);
        boxes.forEach(mark => this.drawBox(mark));
        this.pen.globalAlpha = 1;
        this.drawFlags(flagged);
    }

    // Fills the row's columns, and lists the marks that are drawn one by one.
    /** @param {Row} row @param {Mark[]} boxes @param {Mark[]} flagged */
    sortMarks(row, boxes, flagged) {
        const column = {row, x: -1, shades: []};
        let lastTick = -1;
        for (let i = markFrom(row, this.view.begin); i < row.marks.length; i++) {
            const mark = row.marks[i], left = this.x(mark.begin), right = this.x(mark.end);
            if (left > this.width)
                break;
            if (mark.flags)
                flagged.push(mark);
            if (right - left >= NARROWEST_BOX) {
                boxes.push(mark);
            } else if (row.kind !== "send") {
                this.addToColumns(column, mark, left, right);
            } else if (Math.floor(left) > lastTick) {
                lastTick = Math.floor(left);
                boxes.push(mark);
            }
        }
        this.fillColumn(column);
    }

    /** @param {PixelColumn} column @param {Mark} mark @param {number} left @param {number} right */
    addToColumns(column, mark, left, right) {
        const length = mark.end - mark.begin;
        for (let x = Math.max(Math.floor(left), 0); x <= right && x < this.width; x++) {
            if (x !== column.x) {
                this.fillColumn(column);
                column.x = x;
            }
            const share = length ? (Math.min(right, x + 1) - Math.max(left, x)) / length : 0;
            for (const {label, time} of mark.shares) {
                const shade = 2 * label + Number(this.isDimmed(mark, label));
                if (!this.shadeTimes[shade + 2])
                    column.shades.push(shade);
                this.shadeTimes[shade + 2] += share * time + 1e-9;
            }
        }
    }

    // Stacks the column's shades from the bottom, those that stand out first and at least two pixels high.
    /** @param {PixelColumn} pixelColumn */
    fillColumn({row, x, shades}) {
        const bottom = this.y(row) + row.height;
        let filled = 0, y = bottom;
        if (shades.length > 1)
            shades.sort((a, b) => (a & 1) - (b & 1) || a - b);
        for (const shade of shades) {
            filled += this.shadeTimes[shade + 2];
            this.shadeTimes[shade + 2] = 0;
            const top =
                bottom - clamp(Math.round(filled * row.height), this.view.isNarrowed ? 2 : 1, row.height);
            const rgb = colourOfLabel(shade >> 1), alpha = shade & 1 ? 255 * DIM : 255;
            const pixel = alpha << 24 | (rgb & 0xff) << 16 | rgb & 0xff00 | rgb >> 16 & 0xff;
            for (; y > top; y--)
                if (y > 0 && y <= this.height)
                    this.pixels[(y - 1) * this.width + x] = pixel;
        }
        shades.length = 0;
    }

    // A block may hold tasks of the selected kernel beside others.
    /** @param {Mark} mark @param {number} label */
    isDimmed(mark, label) {
        return mark.isDim ||
            (mark.type === "block" && mark.row.kind === "task" && this.view.kernel !== null &&
             label !== this.view.kernel);
    }

    /** @param {Mark} mark */
    drawBox(mark) {
        const {row, shares} = mark, length = mark.end - mark.begin;
        const left = Math.max(this.x(mark.begin), -2),
              width = Math.min(this.x(mark.end), this.width + 2) - left;
        const seam = mark.type === "block" && width < 12 ? 0 : Math.min(width / 8, 1);
        let y = this.y(row) + row.height;
        this.pen.globalAlpha = 1;
        if (row.kind === "send")
            return this.box(this.theme.faint, left, this.y(row), Math.max(width - seam, 1), row.height);
        for (const {label, time} of shares) {
            const height = Math.max(row.height * time / length, label === shares[0].label ? 1 : 0);
            this.pen.globalAlpha = this.isDimmed(mark, label) ? DIM : 1;
            this.box(this.colours[label] ?? cssColour(colourOfLabel(-1)), left, y -= height, width - seam,
                     height);
        }
        if (row.kind === "task" && offCoreOf(mark) > length / 10)
            this.hatch(left, this.y(row), (width - seam) * Math.min(offCoreOf(mark) / length, 1),
                       row.height / 4);
        if (width < 30 || row.height < TEXT_HEIGHT)
            return;
        const rgb = colourOfLabel(shares[0].label),
              isDark = 3 * (rgb >> 16) + 6 * (rgb >> 8 & 0xff) + (rgb & 0xff) < 1150;
        const ink = mark.type === "block" || mark.isDim ? this.theme.text : isDark ? "#fff" : "#000";
        this.pen.globalAlpha = mark.isDim ? DIM_TEXT : 1;
        this.text(ink, markTitle(mark), left + 4, this.y(row) + row.height / 2, width - 8);
    }

    // Over the share of a task's length for which its worker had no core.
    /** @param {number} x @param {number} y @param {number} width @param {number} height */
    hatch(x, y, width, height) {
        if (!this.stripes) {
            const tile = new OffscreenCanvas(4, 4), pen = tile.getContext("2d");
            pen.fillStyle = "#fff";
            pen.fillRect(0, 0, 4, 4);
            pen.fillStyle = "#c0341d";
            [0, 1, 2, 3].forEach(i => [i, (i + 1) % 4].forEach(x => pen.fillRect(x, 3 - i, 1, 1)));
            this.stripes = this.pen.createPattern(tile, "repeat");
        }
        this.box(this.stripes, x, y, width, height);
    }

    // The critical path is a line under its tasks, and a slow task has a wedge on top.
    /** @param {Mark[]} marks */
    drawFlags(marks) {
        const pen = this.pen;
        let lastRow = null, lineEnd = 0, wedgeEnd = 0;
        pen.fillStyle = this.theme.text;
        for (const mark of marks) {
            if (mark.row !== lastRow)
                [lastRow, lineEnd, wedgeEnd] = [mark.row, 0, -8];
            const left = this.x(mark.begin), right = this.x(mark.end), y = this.y(mark.row);
            pen.globalAlpha = mark.isDim ? DIM : 1;
            if (this.view.showsPath && right > lineEnd && this.view.tasksOnPath(mark, selection.stage)) {
                const from = Math.max(left, lineEnd), thickness = mark.row.height < TEXT_HEIGHT ? 2 : 3;
                lineEnd = Math.max(right, from + 1);
                pen.fillRect(from, y + mark.row.height - thickness + 1, lineEnd - from, thickness);
            }
            const middle = (left + right) / 2;
            if (mark.flags & (OUTLIER | WARM_UP) && middle > wedgeEnd) {
                wedgeEnd = middle + 8;
                pen.fill(new Path2D(`M${middle - 4} ${y - 1}h8l-4 6z`));
            }
        }
        pen.globalAlpha = 1;
    }

    /** @param {string} colour @param {number} width @param {number[]} dashes */
    stroke(colour, width, dashes = []) {
        this.pen.strokeStyle = colour;
        this.pen.lineWidth = width;
        this.pen.setLineDash(dashes);
        this.pen.stroke();
    }

    /** @param {Row} row */
    middle(row) {
        return this.y(row) + row.height / 2;
    }

    // The points of a message's send and receive, if both ranks are shown.
    /** @param {Delivery} delivery @returns {[Point, Point]} */
    endsOf({source, destination, sent, time}) {
        const from = this.view.messageRows.get(source), to = this.view.messageRows.get(destination);
        if (!from?.isShown || !to?.isShown)
            return null;
        return [[this.x(sent), this.middle(from)], [this.x(sent + time), this.middle(to)]];
    }

    // Lines for all messages in view, once they are few enough to follow.
    drawMessages() {
        const messages = new Map();
        for (const row of this.view.messageRows.values())
            for (let i = markFrom(row, this.view.begin); row.marks[i]?.begin <= this.view.end; i++) {
                if (row.marks[i].type === "block" || messages.size > MOST_MESSAGE_LINES)
                    return;
                messages.set(messageOf(row.marks[i]).id, messageOf(row.marks[i]));
            }
        this.pen.beginPath();
        for (const [from, to] of [...messages.values()]
                 .map(message => this.endsOf(message))
                 .filter(Boolean)) {
            this.pen.moveTo(...from);
            this.pen.lineTo(...to);
        }
        this.pen.globalAlpha = 0.45;
        this.stroke(this.theme.faint, 1);
        this.pen.globalAlpha = 1;
    }

    // An outline, and a line from what the selection waited for: a task, or a task and the message after it.
    // Arrows lead from transfers to the task that they fed.
    drawSelection() {
        const pen = this.pen, {selected: mark, links: {cause, message, effect}} = this.view;
        if (!mark?.row.isShown)
            return;
        const left = Math.max(this.x(mark.begin), -9), right = Math.min(this.x(mark.end), this.width + 9);
        /** @type {(from: Point, to: Point) => void} */
        const line = (from, to) => {
            if (from && to) {
                pen.moveTo(...from);
                pen.lineTo(...to);
            }
        };
        /** @type {Point} */
        const from = cause?.row.isShown && [this.x(cause.end), this.middle(cause.row)];
        /** @type {Point} */
        const to = effect?.row.isShown && [this.x(effect.begin), this.middle(effect.row)];
        pen.beginPath();
        pen.rect(left - 1, this.y(mark.row) - 1, right - left + 2, mark.row.height + 2);
        const ends = message && this.endsOf(message);
        line(from, ends ? ends[0] : to);
        line(ends?.[1], to);
        this.stroke(this.theme.card, 4);
        this.stroke(this.theme.text, 2);
        if (ends)
            this.drawArrow(...ends);
        const feeds = mark.type === "transfer" ? [mark] :
            mark.type === "task"               ? this.view.feeds.get(mark.number)?.map(feed => feed.mark) :
                                                 [];
        for (const feed of feeds?.filter(feed => to && feed.row.isShown) ?? [])
            this.drawArrow([this.x(feed.end), this.middle(feed.row)], to);
    }

    /** @param {Point} from @param {Point} to */
    drawArrow([fromX, fromY], [x, y]) {
        const pen = this.pen, angle = Math.atan2(y - fromY, x - fromX);
        pen.beginPath();
        pen.moveTo(fromX, fromY);
        pen.lineTo(x, y);
        for (const turn of [-0.45, 0.45]) {
            pen.moveTo(x - 10 * Math.cos(angle + turn), y - 10 * Math.sin(angle + turn));
            pen.lineTo(x, y);
        }
        this.stroke(this.theme.card, 5);
        this.stroke(this.theme.accent, 3);
    }
}
