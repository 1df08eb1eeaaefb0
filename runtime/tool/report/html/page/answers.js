// The pages of a comparison and of a sweep.

import {barList, plainBar, share} from "./charts.js";
import {data, TABLES, unpack} from "./data.js";
import {element, facts, faint, nodesOf} from "./dom.js";
import {live} from "./live.js";
import {clamp, largest} from "./numbers.js";
import {addHeader, addSection, facetLink} from "./selection.js";
import {selection} from "./state.js";
import {columnOf, tableView, tableViews, takeTables, unplacedTables, valuesOf} from "./tables.js";
import {count, percent, seconds} from "./units.js";

// The first sentences are the verdict, and the rest are notes on it.
/** @param {string[]} remarks @param {boolean} isGood */
function verdictView(remarks, isGood) {
    const isNote = text =>
        /^(Note: |The figures are means|Times are means|#\d+ failed|Runs of \d+ more)/.test(text);
    const verdict = remarks.filter(text => !isNote(text)).map(text => element("p", {}, text));
    return [
        verdict.length > 0 &&
            element("ol", {class: "findings"},
                    element("li", {class: isGood ? "healthy" : undefined}, verdict)),
        remarks.filter(isNote).map(text => faint(text))
    ];
}

// Worse goes to the right and better to the left. The band around the middle is the noise.
/** @param {number} change @param {number} noise @param {number} widest */
function changeBar(change, noise, widest) {
    const span = (from, to, className) => element("span", {
        class: className,
        style: `left: ${share(0.5 + Math.min(from, to) / widest / 2)}; width: ${
            share(Math.abs(to - from) / widest / 2)}`
    });
    return element("div", {class: "scale centred"}, span(-noise, noise, "band"),
                   span(0, change,
                        Math.abs(change) <= noise ? "level" :
                            change > 0            ? "worse" :
                                                    "better"));
}

/** @param {Table} table @returns {TableBars} */
function changeBars(table) {
    const changes = valuesOf(table, "change"), noises = valuesOf(table, "noise");
    if (!changes || !noises)
        return null;
    const widest = largest([...changes.map(Math.abs), ...noises]);
    return {
        heading: [element("span", {}, "less"), element("span", {}, "more")],
        isCentred: true,
        areNeeded: true,
        bar: row => changeBar(changes[row], noises[row], widest)
    };
}

/** @param {number} time */
function signed(time) {
    return (time > 0 ? "+" : "") + seconds(time);
}

/** @param {Table} table */
function factorChart({title, columns}) {
    const widest = largest(columns.map(column => Math.abs(column.cells[0].value)));
    const row = ({heading, cells}) => [heading, changeBar(cells[0].value, 0, widest), signed(cells[0].value)];
    return element("div", {id: "factors"}, element("h3", {}, title), barList(columns.map(row)));
}

// Only runs with different numbers of workers have these tables.
function addScalingSection() {
    const findings = takeTables("contention").map(table => verdictView(table.remarks, false));
    const tables = tableViews("", "efficiency", "slowness");
    if (tables.length > 0)
        addSection("Scaling", findings, tables);
}

export class ComparisonPage {
    /** @param {string} facet @param {string} value */
    has(facet, value) {
        const names = table => table.columns.find(column => column.heading === facet)?.cells ?? [];
        return ["kernel", "region"].includes(facet) &&
            TABLES.some(table => names(table).some(cell => cell?.text === value));
    }

    sidesChart() {
        const longest = Math.max(data.before.time, data.after.time);
        const row = (name, {time, runs}, colour) => [runs > 1 ? `${name}, mean of ${runs}` : name,
                                                     plainBar(time / longest, colour), seconds(time)];
        return element(
            "div", {}, element("h3", {}, `The ${data.measure}`),
            barList([row("before", data.before, "var(--other)"), row("after", data.after, "var(--accent)")]));
    }

    build() {
        const {before, after, noise, isReal} = data, change = after.time - before.time;
        document.title = `starprof diff: ${before.path} and ${after.path}`;
        addHeader(
            `starprof diff ${before.path} ${after.path}`, facts("figures", [
                ["Before", seconds(before.time)],
                ["After", seconds(after.time)],
                [
                    "Change",
                    signed(change) + (before.time > 0 ? ` (${percent(Math.abs(change) / before.time)})` : "")
                ],
                ["Noise", noise !== null && seconds(noise)],
            ]));
        addSection(
            "Verdict",
            verdictView(takeTables("comparison")[0].remarks, (!isReal || change < 0) && !data.hasFindings),
            element("div", {class: "columns"}, this.sidesChart(), takeTables("factors").map(factorChart)));
        addScalingSection();
        const settings = tableViews("", "settings");
        const changes = takeTables(...unplacedTables.keys())
                            .map(table => tableView({...table, bars: changeBars(table)}, ""));
        addSection("Changes", faint("The pale band behind a change is its noise."), changes);
        addSection("Settings", settings);
    }
}

const MOST_VALUE_BARS = 24;

// The table's first columns are the configuration's number and its settings.
export class SweepPage {
    constructor() {
        this.table = takeTables("sweep")[0];
        const [numbers, ...rest] = this.table.columns, figures = {columns: rest.slice(data.values.length)};
        this.settings = rest.slice(0, data.values.length);
        const times = valuesOf(figures, "time_s") ?? [], margins = valuesOf(figures, "margin_s") ?? [];
        this.rows = numbers.cells.map(
            ({text: number}, i) => ({
                number,
                time: times[i] ?? null,
                margin: margins[i] ?? 0,
                verdict: columnOf(figures, "verdict").cells[i].text,
                values: this.settings.map(({heading, cells}) => `${heading}=${cells[i].text}`),
                trials: []
            }));
        this.byNumber = new Map(this.rows.map(row => [row.number, row]));
        for (const {configuration, time} of data.trials.map(unpack))
            this.byNumber.get(String(configuration)).trials.push(time);
        this.longest = largest(this.rows.map(row => Math.max(row.time + row.margin, largest(row.trials))));
    }

    /** @param {string} facet @param {string} value */
    has(facet, value) {
        return facet === "configuration" ?
            this.byNumber.has(value) :
            facet === "value" && this.rows.some(row => row.values.includes(value));
    }

    // The mean as a bar, its confidence interval as a line, and each run as a dot.
    /** @param {SweepRow} sweepRow */
    bar({time, margin, verdict, trials}) {
        const at = time => clamp(time / this.longest, 0, 1);
        const span = (from, to, className) => element(
            "span",
            {class: className, style: `left: ${share(at(from))}; width: ${share(at(to) - at(from))}`});
        return element("div", {class: "scale"}, time !== null && [
            span(0, time, verdict === "slower" ? "level" : "better"),
            margin > 0 && span(time - margin, time + margin, "interval"),
            trials.slice(0, 50).map(trial => span(trial, trial, "trial"))
        ]);
    }

    // Rows stand the fastest first, so the first with a value is that value's best.
    /** @param {Column} column @param {string[]} values */
    valueChart({heading}, values) {
        const row = value => {
            const fastest = this.rows.find(row => row.values.includes(`${heading}=${value}`));
            return [
                facetLink("value", `${heading}=${value}`, value), this.bar(fastest),
                fastest.time === null ? fastest.verdict : seconds(fastest.time)
            ];
        };
        return values.length > 1 &&
            element("div", {}, element("h3", {}, heading), barList(values.slice(0, MOST_VALUE_BARS).map(row)),
                    values.length > MOST_VALUE_BARS &&
                        faint(`The table has all ${count(values.length)} values.`));
    }

    nextStep() {
        const row = this.byNumber.get(selection.configuration) ??
            this.rows.find(row => row.values.includes(selection.value)) ?? this.rows[0];
        const folder = ({number}) => `${data.folderInShell}/configuration-${number}`;
        return row.time !== null && [
            element("h3", {}, `To look into #${row.number}, ${row.values.join(" ")}`),
            element(
                "pre", {}, `starprof report ${folder(row)} -o report.html`,
                row !== this.rows[0] && `\nstarprof diff ${folder(row)} ${folder(this.rows[0])} -o diff.html`)
        ];
    }

    build() {
        const [fastest] = this.rows, measured = this.rows.filter(row => row.time !== null);
        const remarks = this.table.remarks.filter(text => !text.endsWith(":"));
        const isChosen = i => "configuration" in selection ? this.rows[i].number === selection.configuration :
                                                             this.rows[i].values.includes(selection.value);
        const command = data.script ? "starprof tune" : "starprof sweep";
        document.title = `${command}: ${data.folder}`;
        addHeader(`${command} ${data.folder}`, facts("figures", [
                      ["Configurations", count(this.rows.length)],
                      [`Least ${data.measure}`, measured.length > 0 && seconds(fastest.time)],
                      ["Largest", measured.length > 1 && seconds(measured.at(-1).time)],
                  ]));
        addSection(
            "Ranking", verdictView(remarks, measured.slice(1).every(row => row.verdict === "slower")),
            data.script?.length > 0 && element("pre", {id: "script"}, data.script.join("\n")),
            tableView({
                ...this.table,
                remarks: nodesOf(measured.some(row => row.verdict === "slower") &&
                                 "Grey bars are slower than the first by more than noise."),
                command: null,
                keyCount: 1 + Math.min(this.settings.length, 2),
                bars: {heading: "mean, interval and runs", areNeeded: true, bar: i => this.bar(this.rows[i])},
                isChosen
            },
                      ""),
            live(() => this.nextStep()));
        addScalingSection();
        if (measured.length > 1)
            addSection(
                "Settings", this.settings.length > 1 && faint("Each value, in its fastest configuration."),
                live(() =>
                         element("div", {class: "columns"},
                                 this.settings.map((column, i) => this.valueChart(column, data.values[i])))));
    }
}
