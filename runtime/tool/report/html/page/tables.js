// The tables.

import {CAUSES, piece, plainBar, stackedBar} from "./charts.js";
import {data, readTable, TABLES, unpack} from "./data.js";
import {taskLink} from "./details.js";
import {element, faint, isPrinting, linkButton, remarkView, swatch, targetOf} from "./dom.js";
import {live} from "./live.js";
import {best, largest, sum} from "./numbers.js";
import {addSection, facetLink} from "./selection.js";
import {chosenStage, facetKey, facetWords, isSelectable, selection} from "./state.js";
import {collator, count} from "./units.js";

const FEW_ROWS = 12, MANY_ROWS = 200;

// In pixels.
const NARROWEST_BAR = 110, WIDEST_BAR = 256;

// The rows of these columns name something that can be selected.
const SUBJECT_OF_HEADING = new Map([
    ["kernel", "kernel"], ["main kernel", "kernel"], ["stage", "stage"], ["iteration", "iteration"],
    ["region", "region"], ["rank", "rank"], ["on rank", "rank"], ["from rank", "rank"], ["to rank", "rank"],
    ["task", "task"], ["#", "configuration"]
]);

const MEANING_OF_HEADING = new Map([
    ["dev", "standard deviation of the times"], ["rate dev", "standard deviation of the tasks' GFlop/s"],
    ["efficiency", "executing, as a share of the worker's total"],
    ["off core", "runnable, but kept off its core"], ["span", "from the first start to the last end"],
    ["(submission)", "the part of the parallelism in which no submitted task was waiting"],
    ["idle", "summed over the workers"], ["overhead", "the runtime's work around tasks, and waits for data"],
    ["path", "the critical path"], ["area", "the work for each worker"],
    ["usual", "the median of like tasks"], ["+/-", "half of the confidence interval"]
]);

/** @param {Pick<Table, "columns">} table @param {string} name */
export function columnOf(table, name) {
    return table.columns.findLast(column => column.key === name) ??
        table.columns.find(column => column.heading === name);
}

/** @param {Pick<Table, "columns">} table @param {string} name */
export function valuesOf(table, name) {
    return columnOf(table, name)?.cells.map(cell => cell && cell.value);
}

// For tables that the page builds itself. A column is a heading, a function of the item, and a figure's
// format.
/**
 * @template T
 * @param {T[]} items
 * @param {[string, (item: T) => string | number | Cell, Format?][]} columns
 * @returns {Column[]}
 */
export function makeColumns(items, columns) {
    const cellOf = (value, format) => {
        if (format)
            return Number.isFinite(value) ? {text: format(value), value} : null;
        return typeof value === "string" ? {text: value} : value;
    };

    return columns
        .map(([heading, valueOf, format]) =>
                 ({heading, isText: !format, cells: items.map(item => cellOf(valueOf(item), format))}))
        .filter(column => column.cells.some(Boolean));
}

// Each of these gives a table's column of bars, as a heading and a function of the row.

/** @param {Table} table @returns {TableBars} */
function timeBars(table) {
    const times = valuesOf(table, "time_s"), selves = valuesOf(table, "self_s");
    if (!times)
        return null;
    const longest = largest(times);
    if (!selves)
        return {heading: "", bar: row => plainBar(times[row] / longest, "var(--accent)")};
    const bar = row => element("div", {class: "bar"}, piece(selves[row] / longest, "var(--accent)", "self"),
                               piece((times[row] - selves[row]) / longest, "var(--other)", "in sub-regions"));
    return {heading: [swatch("var(--accent)"), "self ", swatch("var(--other)"), "sub-regions"], bar};
}

/** @param {Table} table @returns {TableBars} */
function spanBars(table) {
    const starts = valuesOf(table, "start_s"), spans = valuesOf(table, "span_s");
    if (!starts || !spans)
        return null;
    const first = Math.min(...starts),
          whole = largest(starts.map((start, row) => start + spans[row])) - first;
    return {
        heading: "first start to last end",
        bar: row => plainBar(spans[row] / whole, "var(--accent)", (starts[row] - first) / whole)
    };
}

// These tables have the submission as a part of the parallelism, whose rest is the dependencies.
/** @param {Table} table @returns {TableBars} */
function causeBars(table) {
    const totals = valuesOf(table, "total_s"), longest = largest(totals);
    const shareIn = (heading, row) => columnOf(table, heading)?.cells[row]?.value ?? 0;
    const times = row => {
        const submission = shareIn("(submission)", row);
        const parts = {submission, dependencies: shareIn("parallelism", row) - submission};
        return CAUSES.map(({name}) => (parts[name] ?? shareIn(name, row)) * totals[row]);
    };
    return {heading: "", bar: row => stackedBar(CAUSES, times(row), longest)};
}

const BARS_OF_TABLE = new Map([
    ["kernels", timeBars], ["regions", timeBars], ["compact", timeBars], ["groups", timeBars],
    ["phases", timeBars], ["iterations", spanBars], ["region_causes", causeBars]
]);

// The number of the kernel's slowest task in the run, or in a stage.
/** @param {string} name @param {string} stage */
function slowestTask(name, stage) {
    const kernel = data.kernels.find(kernel => kernel.name === name);
    if (!kernel || !stage)
        return kernel?.slowest;
    return best(kernel.cells.map(unpack), cell => cell.stage === stage ? cell.longest + 1 : 0)?.slowest;
}

const ruler = document.createElement("canvas").getContext("2d");
function roomInSection() {
    const main = document.querySelector("main"), style = getComputedStyle(main);
    return main.clientWidth - 2 * parseFloat(style.paddingLeft) -
        2 * parseFloat(style.getPropertyValue("--inset"));
}

// Sorts, folds and shows the selection. Columns that do not fit continue below, beside the same names.
export class Grid {
    /** @param {Table} table */
    constructor(table) {
        this.table = table;
        this.columns = table.columns;
        this.bars = table.bars ?? BARS_OF_TABLE.get(table.name)?.(table);
        this.sort = null;
        // The first columns, which name a row: one, or a rank and a name.
        this.keyCount =
            table.keyCount ?? (this.columns[0].heading === "rank" && this.columns[1]?.isText ? 2 : 1);
        this.limit = table.limit ?? FEW_ROWS;
        this.readRows();
    }

    readRows() {
        const [first] = this.columns, parents = [];
        /** @type {GridRow[]} */
        this.roots = [];
        this.rows = first.cells.map((cell, index) => {
            const depth = Math.min(first.isText ? cell?.depth ?? 0 : 0, parents.length);
            /** @type {GridRow} */
            const row = {index, depth, parent: parents[depth - 1], children: []};
            (row.parent?.children ?? this.roots).push(row);
            parents.length = depth;
            parents.push(row);
            row.subjects = this.columns.map(column => this.subjectOf(column, row));
            row.isSum = !depth && index === first.cells.length - 1 && !row.subjects[0] &&
                this.columns.some(column => /^(all \d+|total|\(.*\))$/.test(column.cells[index]?.text));
            return row;
        });
        this.isTree = this.roots.length < this.rows.length;
        const openDepth = ["kernels", "iterations"].includes(this.table.name) ? 0 :
            this.rows.length > 40                                             ? 2 :
                                                                                Infinity;
        this.rows.forEach(row => row.isOpen = row.depth < openDepth);
    }

    // A facet or "task", and its value. A tree of regions has only the last name of each path.
    /** @param {Column} column @param {GridRow} row */
    subjectOf(column, row) {
        const facet = SUBJECT_OF_HEADING.get(column.heading);
        let value = column.cells[row.index]?.text;
        if (!facet || value === undefined || (facet === "kernel" && row.depth && column === this.columns[0]))
            return null;
        if (facet === "region" && column.key === "path") {
            value = value.replace(/\\\\|\//g, "\\\\$&");
            value = row.path = row.parent ? `${row.parent.path}/${value}` : value;
        }
        return isSelectable(facet, value) ? {facet, value} : null;
    }

    /** @param {GridRow} row */
    isChosen(row) {
        const own =
            row.subjects.filter((subject, i) => subject && (i < this.keyCount || subject.facet === "task"));
        const task = own.find(({facet}) => facet === "task");
        const asked = task ? [task] : own.filter(({facet}) => facet in selection);
        return this.table.isChosen?.(row.index) ??
            (asked.length > 0 && asked.every(({facet, value}) => selection[facet] === value));
    }

    // Unknown figures and sums stay at the end.
    /** @param {GridRow[]} rows */
    sorted(rows) {
        if (!this.sort)
            return rows;
        const {column: {cells, isText}, direction} = this.sort;
        const isLast = row => Number(row.isSum || !cells[row.index]);
        const compare = (a, b) => isText ? collator.compare(a.text, b.text) : a.value - b.value;
        return [...rows].sort((a, b) => isLast(a) || isLast(b) ?
                                  isLast(a) - isLast(b) || Number(a.isSum) - Number(b.isSum) :
                                  direction * compare(cells[a.index], cells[b.index]));
    }

    /** @param {GridRow[]} rows @returns {GridRow[]} */
    openRows(rows = this.roots) {
        return this.sorted(rows).flatMap(row => row.isOpen ? [row, ...this.openRows(row.children)] : [row]);
    }

    // The first few, with the sum and what is selected wherever they stand. Also how many are left.
    /** @returns {[GridRow[], number]} */
    shownRows() {
        const chosen = new Set(this.rows.filter(row => this.isChosen(row)).slice(0, FEW_ROWS));
        if (this.openedFor !== facetKey())
            for (let row of chosen)
                while ((row = row.parent))
                    row.isOpen = true;
        this.openedFor = facetKey();
        const rows = this.openRows(), limit = isPrinting() ? Math.max(this.limit, MANY_ROWS) : this.limit;
        const shown =
            rows.filter((row, i) => i < limit || rows.length <= 1.5 * limit || row.isSum || chosen.has(row));
        return [shown, rows.length - shown.length];
    }

    /** @param {Column} column */
    headingOf(column) {
        const isRepeated = this.columns.filter(other => other.heading === column.heading).length > 1;
        const before = this.columns[this.columns.indexOf(column) - 1];
        return isRepeated && before ? `${before.heading} ${column.heading}` : column.heading;
    }

    // In pixels, with the heading wrapped and a text no wider than `widestText`.
    /** @param {GridRow[]} rows @param {GridStyle} gridStyle */
    widthsOf(rows, {font, padding, widestText}) {
        ruler.font = `${font}px ${getComputedStyle(document.body).fontFamily}`;
        const measure = text => ruler.measureText(text.slice(0, 200).replace(/\d/g, "0")).width;
        return this.columns.map((column, i) => {
            const indent = row => !i && this.isTree ? 20 + 12 * Math.min(row.depth, 8) : 0;
            const cells = rows.map(row => indent(row) +
                                       Math.min(measure(column.cells[row.index]?.text ?? ""), widestText));
            const words = this.headingOf(column).split(" ").map(word => Math.min(measure(word), widestText));
            return Math.max(largest(cells), largest(words) + (this.sort?.column === column ? 12 : 0)) +
                2 * padding + 1;
        });
    }

    // The roomiest style in which all fits, or else the columns in as few groups as do.
    /** @param {GridRow[]} rows @param {number} room */
    layOut(rows, room) {
        const roomy = {font: 14, padding: 10, widestText: Math.min(480, room / 2.2)};
        const tight = {font: 12, padding: 5, widestText: room / 3.5};
        for (const style of [roomy, tight]) {
            const spare = room - sum(this.widthsOf(rows, style));
            if (spare >= (style === roomy && this.bars ? NARROWEST_BAR : 0))
                return {
                    style,
                    groups: [this.columns],
                    bar: this.bars && spare >= NARROWEST_BAR && Math.min(spare - 24, WIDEST_BAR)
                };
        }
        const widths = this.widthsOf(rows, tight), keys = this.columns.slice(0, this.keyCount);
        const left = room - sum(widths.slice(0, keys.length)), all = sum(widths.slice(keys.length));
        const even = all / Math.ceil(all / Math.max(left, 1)), groups = [];
        let used = Infinity;
        for (let i = keys.length; i < widths.length; i++) {
            if (used + widths[i] > left || used >= even) {
                groups.push([...keys]);
                used = 0;
            }
            groups.at(-1).push(this.columns[i]);
            used += widths[i];
        }
        return {style: tight, groups: groups.length ? groups : [keys]};
    }

    /** @param {Column} column @param {() => void} rebuild */
    headingCell(column, rebuild) {
        const direction = this.sort?.column === column ? this.sort.direction : 0;
        const first =
            column.isText || SUBJECT_OF_HEADING.has(column.heading) || /^(start|from)$/.test(column.heading) ?
            1 :
            -1;
        const click = () => {
            this.sort = direction === -first ? null : {column, direction: direction ? -first : first};
            rebuild();
        };
        const text = this.headingOf(column), title = MEANING_OF_HEADING.get(column.heading);
        return element("th", {
            scope: "col",
            class: column.isText ? "text" : undefined,
            "aria-sort": ["descending", undefined, "ascending"][direction + 1],
            title
        },
                       this.roots.length > 1 && !isPrinting() ? element("button", {click}, text) : text);
    }

    /** @param {GridRow} row @param {() => void} rebuild */
    twisty(row, rebuild) {
        const click = () => {
            row.isOpen = !row.isOpen;
            rebuild();
        };
        const label = `Rows under ${this.columns[0].cells[row.index]?.text}`;
        return row.children.length ?
            element("button", {class: "twisty", "aria-label": label, "aria-expanded": row.isOpen, click}) :
            element("span", {class: "twisty"});
    }

    // A kernel's longest time leads to that task.
    /** @param {Column} column @param {GridRow} row */
    contentOf(column, row) {
        const text = column.cells[row.index]?.text ?? (column.isText ? "" : "-");
        const {facet, value} = row.subjects[this.columns.indexOf(column)] ?? {};
        if (facet)
            return facet === "task" ? taskLink(Number(value), text) :
                                      facetLink(facet, value, text, "link label");
        const isLongest =
            ["time_max_s", "longest_s"].includes(column.key) && row.subjects[0]?.facet === "kernel";
        if (isLongest && this.table.name !== "kernel_kinds")
            return taskLink(slowestTask(row.subjects[0].value, this.table.stage), text);
        return column.isText ? element("span", {class: "label"}, text) : text;
    }

    /**
     * @param {Column[]} columns
     * @param {GridRow[]} rows
     * @param {{style: GridStyle, bar?: number}} layout
     * @param {() => void} rebuild
     */
    grid(columns, rows, {style, bar}, rebuild) {
        const cell = (column, row) => {
            const isBranch = this.isTree && column === this.columns[0];
            return element("td", {
                class: column.isText ? "text" : undefined,
                style: isBranch ? `padding-left: ${12 * Math.min(row.depth, 8)}px` : undefined
            },
                           isBranch && this.twisty(row, rebuild), this.contentOf(column, row));
        };
        const headings = columns.map(column => this.headingCell(column, rebuild));
        if (bar)
            headings.splice(this.keyCount, 0,
                            element("th", {scope: "col", class: this.bars.isCentred ? "centred" : "text"},
                                    this.bars.heading));
        const line = row => {
            const cells = columns.map(column => cell(column, row));
            // The whole row does what the link in its name does.
            const link = cells.slice(0, this.keyCount)
                             .map(cell => /** @type {HTMLElement} */ (cell.querySelector(".link")))
                             .findLast(Boolean);
            if (bar)
                cells.splice(this.keyCount, 0,
                             element("td", {style: `width: ${bar}px`}, this.bars.bar(row.index)));
            const click = event => {
                if (!targetOf(event).closest("button") && getSelection().isCollapsed)
                    link.click();
            };
            const className = [this.isChosen(row) && "chosen", link && "leads"].filter(Boolean).join(" ");
            return element("tr", {class: className || undefined, click: link ? click : undefined}, cells);
        };
        return element("table", {
            class: rows.length <= 2 * FEW_ROWS ? "short" : undefined,
            "aria-label": this.table.title,
            style:
                `font-size: ${style.font}px; --padding: ${style.padding}px; --widest: ${style.widestText}px`
        },
                       element("thead", {}, element("tr", {}, headings)),
                       element("tbody", {}, rows.map(line)));
    }

    // `rebuild` is called when the reader has sorted, folded or asked for more.
    /** @param {() => void} rebuild */
    build(rebuild) {
        const [rows, left] = this.shownRows(), layout = this.layOut(rows, roomInSection());
        const more = () => {
            this.limit += MANY_ROWS;
            rebuild();
        };
        const keys = this.columns.slice(0, this.keyCount);
        return [
            this.bars?.areNeeded && !layout.bar &&
                this.grid(keys, rows, {...layout, bar: WIDEST_BAR}, rebuild),
            layout.groups.map(columns => this.grid(columns, rows, layout, rebuild)),
            left > 0 &&
                faint(`${count(left, "more row")}. `,
                      linkButton(left > MANY_ROWS ? `Show ${MANY_ROWS}` : "Show all", more))
        ];
    }
}

export function tableKey() {
    return `${facetKey()} ${roomInSection()} ${isPrinting()}`;
}

// A table's figures are a stage's or the whole run's, which needs saying once the page around it is narrowed.
/** @param {Table} table @param {string} heading */
function tableTitle(table, heading) {
    const isWhole = data.kind === "run" && table.columns.length > 0 &&
        !["stage", "iteration"].includes(table.columns[0].heading) &&
        facetWords(["stage", "rank", "region", "iteration"]);
    const scope = table.stage ? ` in stage ${table.stage}` : isWhole && " of the whole run";
    return (table.title !== heading || scope) &&
        element("h3", {}, table.title, scope && element("span", {class: "faint"}, scope));
}

// The selected stage's table of the same name, if it has one.
/** @param {Table} table @returns {Table} */
function narrowed(table) {
    const own = chosenStage()?.tables.find(({name, columns}) => name === table.name && columns.length > 0);
    return own ? {...readTable(own), stage: selection.stage} : table;
}

// `heading` is that of the section, which a table does not repeat. `adapt` gives what to show of a table.
/** @param {Table} whole @param {string} heading @param {(table: Table) => Table} adapt */
export function tableView(whole, heading, adapt = table => table) {
    const grids = new Map(); // by stage, so that each keeps its order and its folds
    const build = () => {
        const table = adapt(narrowed(whole));
        if (!grids.has(table.stage))
            grids.set(table.stage, table.columns.length > 0 && new Grid(table));
        const grid = grids.get(table.stage),
              remark = text => grid ? remarkView(text) : element("p", {}, text);
        return [
            tableTitle(table, heading), grid && grid.build(view.rebuild), table.remarks.map(remark),
            table.command && element("pre", {}, table.command)
        ];
    };
    const view = live(build, tableKey);
    view.id = `table-${whole.name}`;
    view.classList.toggle("with-table", whole.columns.length > 0);
    return view;
}

export const unplacedTables = new Map(TABLES.map(table => [table.name, table]));

// Gives those of the tables that the page has, each only once.
/** @param {...string} names */
export function takeTables(...names) {
    const tables = names.map(name => unplacedTables.get(name)).filter(Boolean);
    names.forEach(name => unplacedTables.delete(name));
    return tables;
}

/** @param {string} heading @param {...string} names */
export function tableViews(heading, ...names) {
    return takeTables(...names).map(table => tableView(table, heading));
}

export function addUnplacedTables() {
    for (const {name, title} of [...unplacedTables.values()])
        addSection(title, tableViews(title, name));
}
