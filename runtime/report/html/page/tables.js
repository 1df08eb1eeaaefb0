// The report's tables. A cell is null, or its text with a name's depth or a figure's value.

function valuesOf(table, key)
{
    return table.columns.find(column => column.key === key)?.cells.map(cell => cell && cell[1]);
}

// Each of these gives a table's column of bars, as a heading and a function of the row.

function timeBars(table)
{
    const times = valuesOf(table, "time_s"), selves = valuesOf(table, "self_s");
    if (!times)
        return null;
    const longest = largest(times);
    if (!selves)
        return {heading : "", bar : row => plainBar(times[row] / longest, "var(--accent)")};
    const bar = row => element("div", {class : "bar"}, piece(selves[row] / longest, "var(--accent)", "self"),
                               piece((times[row] - selves[row]) / longest, "var(--other)", "in sub-regions"));
    return {heading : [ swatch("var(--accent)"), "self ", swatch("var(--other)"), "sub-regions" ], bar};
}

function spanBars(table)
{
    const starts = valuesOf(table, "start_s"), spans = valuesOf(table, "span_s");
    if (!starts || !spans)
        return null;
    const first = Math.min(...starts),
          whole = largest(starts.map((start, row) => start + spans[row])) - first;
    return {
        heading : "first start to last end",
        bar : row => plainBar(spans[row] / whole, "var(--accent)", (starts[row] - first) / whole)
    };
}

// The headings of these tables are the causes' names, some of them cut short.
function causeBars(table)
{
    const columnOf = cause =>
        table.columns.find(column => cause.name.startsWith(column.heading.toLowerCase().replace(".", "")));
    const columns = CAUSES.map(columnOf), totals = valuesOf(table, "total_s"), longest = largest(totals);
    const times = row => columns.map(column => (column?.cells[row]?.[1] ?? 0) * totals[row]);
    columns.forEach((column, i) => column && (column.colour = CAUSES[i].colour));
    return {heading : "", bar : row => stackedBar(CAUSES, times(row), longest)};
}

const BARS_OF_TABLE = {
    kernels : timeBars,
    regions : timeBars,
    compact : timeBars,
    groups : timeBars,
    phases : timeBars,
    iterations : spanBars,
    iteration_causes : causeBars,
    region_causes : causeBars,
};

// Gives each row that has rows under it a button that folds them.
function makeTree(rows, names, openDepth)
{
    const depths = names.map(name => name ? name[1] : 0);
    const isOpen = depths.map(depth => depth < openDepth);
    const refresh = () => {
        let shownDepth = Infinity;
        rows.forEach((row, i) => {
            row.hidden = depths[i] > shownDepth;
            if (!row.hidden)
                shownDepth = isOpen[i] ? Infinity : depths[i];
        });
    };
    const button = i => element("button", {
        class : "twisty",
        "aria-label" : `Rows under ${names[i]?.[0]}`,
        "aria-expanded" : isOpen[i],
        click : event => {
            isOpen[i] = !isOpen[i];
            event.target.setAttribute("aria-expanded", isOpen[i]);
            refresh();
        }
    });
    rows.forEach((row, i) => {
        row.cells[0].style.paddingLeft = `${Math.min(depths[i], 24)}rem`;
        row.cells[0].prepend(depths[i + 1] > depths[i] ? button(i) : element("span", {class : "twisty"}));
    });
    refresh();
}

// The function of a row that shows it in the timeline, if the table's rows are stretches of time.
function linksOf(table, timeline)
{
    const starts = valuesOf(table, "start_s"),
          lengths = valuesOf(table, "span_s") ?? valuesOf(table, "time_s");
    const origin = {outliers : 0, stages : 0, iterations : data.iterationOrigin}[table.name] ?? null;
    if (!timeline || origin === null || !starts || !lengths)
        return null;
    return row => timeline.reveal(1e9 * (origin + starts[row]), 1e9 * (origin + starts[row] + lengths[row]));
}

function grid(table, timeline)
{
    const bars = BARS_OF_TABLE[table.name]?.(table), link = linksOf(table, timeline),
          [ first ] = table.columns;
    const cell = (column, row) => {
        const text = column.cells[row]?.[0] ?? (column.isText ? "" : "-");
        const click = () => link(row);
        if (link && column === first)
            return element(
                "td", {class : "text"},
                element("button", {class : "link label", title : "Show in the timeline", click}, text));
        return column.isText ? element("td", {class : "text"}, element("span", {class : "label"}, text))
                             : element("td", {}, text);
    };
    const rows =
        first.cells.map((_, row) => element("tr", {}, table.columns.map(column => cell(column, row))));
    const headings =
        table.columns.map(column => element("th", {scope : "col", class : column.isText ? "text" : ""},
                                            column.colour && swatch(column.colour), column.heading));
    if (bars) {
        headings.splice(1, 0, element("th", {scope : "col", class : "text"}, bars.heading));
        rows.forEach((row, i) => row.cells[0].after(element("td", {class : "chart"}, bars.bar(i))));
    }
    if (first.isText && first.cells.some(name => name && name[1]))
        makeTree(rows, first.cells, table.name === "kernels" ? 0 : rows.length > 40 ? 2 : Infinity);
    return element(
        "div", {class : "table", tabindex : 0, role : "group", "aria-label" : table.title},
        element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows)));
}

// `heading` is that of the section, which a table does not repeat.
function tableView(table, heading, timeline)
{
    const remark = text => element("p", {class : table.columns.length ? "faint" : ""}, text);
    return element("div", {id : `table-${table.name}`, class : table.columns.length ? "with-table" : ""},
                   table.title !== heading && element("h3", {}, table.title),
                   table.columns.length > 0 && grid(table, timeline), table.remarks.map(remark),
                   table.command && element("pre", {tabindex : 0}, table.command));
}
