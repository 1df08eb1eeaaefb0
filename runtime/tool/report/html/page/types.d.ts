// The types that the page's modules share, beside those of its data.

type Timeline = import("./timeline.js").Timeline;
type Painter = import("./painter.js").Painter;

type Child = Node|string|number|boolean|null|undefined|Child[];
type Attributes = Record<string, string|number|boolean|((event: any) => void)>;
type Fact = [term: string, value: Child];
type Format = (value: number) => string;
type Point = [x: number, y: number];
type View = [begin: number, end: number];

/** A selection: see state.js. */
type Chosen = Record<string, string>;

interface State {
    selection: Chosen;
    view?: View;
    /** The id of an element to scroll to. */
    place?: string;
}

type Evidence = [words: string, state: State];

interface Page {
    timeline?: Timeline;
    has(facet: string, value: string): boolean;
    build(): void;
}

interface LivePart {
    node: HTMLElement;
    key?: string;
    build(): Child;
    keyOf(): string;
}

interface Placed extends Span {
    row: Row;
    index: number;
    flags: number;
    /** The time of each label. -1 labels what a block does not name. */
    shares?: Part[];
    isDim?: boolean;
    /** Of a copy in the critical path's row. */
    original?: Mark;
}

type TaskMark = TaskRecord&Placed;
type TransferMark = TransferRecord&Placed;
type BlockMark = BlockRecord&Placed;
type GapMark = Placed&{type: "gap", previous: Mark, next: Mark};
type StepMark = Placed&{type: "step", mean: number, peak: number};
type Mark = MarkRecord&Placed|GapMark|StepMark;

interface Row extends Partial<Omit<WrittenRow, "marks">> {
    marks?: Mark[];
    curve?: Curve;
    legend?: string;
    /** Among the rows of the data. */
    place?: number;
    index?: number;
    isLayered?: boolean;
    isShown?: boolean;
    top?: number;
    height?: number;
    indent?: number;
}

interface CurveRow extends Row, Pick<WrittenCurve, "workers"|"node"|"limit"> {
    marks: StepMark[];
    peak: number;
}

interface Curve {
    colour: string;
    showsPeaks?: boolean;
    name(row: {node?: string}): string;
    legend(row: CurveRow, top: number): string;
    words(value: number): string;
    scale?(value: number): number;
    level?(row: CurveRow): number;
    top?(row: CurveRow): number;
    isWorthARow?(row: CurveRow): boolean;
}

interface RowGroup {
    name: string;
    kinds: string[];
    most: number;
    finding?: string;
}

/** What the selection waited for, and the task that could then start. */
interface Links {
    cause?: Mark;
    message?: Delivery;
    effect?: Mark;
}

/** A transfer that fed a task. Its mark may be a block. */
interface Feed {
    mark: Mark;
    data: number;
}

interface PixelColumn {
    row: Row;
    x: number;
    shades: number[];
}

interface Drag {
    from: number;
    to: number;
    moves: boolean;
    hasMoved: boolean;
}

interface TimePart {
    label: string;
    meaning: string;
    colour: string;
}

interface Axis {
    place(value: number): number;
    ticks: number[];
    step?: number;
}

interface TableBars {
    heading: Child;
    isCentred?: boolean;
    /** They get a table of their own where they do not fit beside the figures. */
    areNeeded?: boolean;
    bar(row: number): Child;
}

interface TableOptions {
    bars?: TableBars;
    /** How many of the first columns name a row. */
    keyCount?: number;
    limit?: number;
    /** The stage whose figures these are. */
    stage?: string;
    isChosen?(row: number): boolean;
}

interface GridRow {
    index: number;
    depth: number;
    parent: GridRow;
    children: GridRow[];
    subjects?: {facet: string, value: string}[];
    path?: string;
    isSum?: boolean;
    isOpen?: boolean;
}

interface GridStyle {
    font: number;
    padding: number;
    widestText: number;
}

interface SweepRow {
    time: number;
    margin: number;
    verdict: string;
    trials: number[];
}

interface FlameNode {
    /** Its place in the data's `frames`, as the address has it. The root has none. */
    frame: string;
    name: string;
    library: string;
    parent: FlameNode;
    time: number;
    samples: number;
    children: Map<number, FlameNode>;
}
