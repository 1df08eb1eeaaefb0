// The data that the C files beside this folder write into a page. Instants are nanoseconds from the start of
// the run. The times of splits, bounds and answers are seconds; all others are nanoseconds.

/** A record as SP_HTML_RECORD writes it. unpack() gives the T. A field that holds none is 0. */
type Packed<T> = unknown[]&{0: number, unpacked?: T};

interface PageData extends RunData, ComparisonData, SweepData {
    kind: "run"|"diff"|"sweep";
    layouts: {type: string, fields: string[]}[];
    tables: Table<Packed<Cell>>[];
}

// document.c

/** A name with its depth in a tree, or a figure with its value. */
interface Cell {
    text: string;
    depth?: number;
    value?: number;
}

interface Column<C = Cell> {
    heading: string;
    key?: string;
    isText: boolean;
    cells: C[];
}

interface Table<C = Cell> extends TableOptions {
    name: string;
    title: string;
    columns: Column<C>[];
    remarks?: string[];
    command?: string;
}

// answers.c

interface Side {
    path: string;
    time: number;
    runs: number;
}

interface ComparisonData {
    measure: string;
    before: Side;
    after: Side;
    noise: number;
    hasFindings: boolean;
    isReal: boolean;
}

interface SweepData {
    folder: string;
    folderInShell: string;
    measure: string;
    script: string[];
    values: string[][];
    trials: Packed<{configuration: number, time: number}>[];
}

// html.c

interface RunData {
    run: {
        command: string,
        wall: number,
        tasks: number,
        flops: number,
        flopsCover: number,
        lacksMemory: boolean,
        workers: number,
        ranks: number
    };
    isTraced: boolean;
    causes: {name: string, meaning: string}[];
    account: Account;
    diagnosis: Diagnosis;
    bars: Bars;
    stages: Stage[];
    iterations: Subject[];
    regions: Subject[];
    kernels: Kernel[];
    flames: Flames;
    traffic: {ranks: number, group: number, cells: Packed<Traffic>[]};
    curves: WrittenCurve[];
    timeline: WrittenTimeline;
}

// findings.c and bars.c

interface Factor {
    name: string;
    meaning: string;
    keeps: number;
    isLow: boolean;
}

interface Account {
    overall: number;
    factors: Factor[];
}

interface Finding {
    kind: string;
    sentence: string;
    measure?: {words: string, command: string};
    stage?: string;
    kernel?: string;
    function?: string;
    region?: string;
    task?: number;
    /** Added by the page. */
    evidence?: Evidence[];
}

interface Diagnosis {
    findings: Finding[];
    caveats: string[];
    account: Account;
    /** A time for each of the `causes`. */
    split: number[];
    makespan: number;
    criticalPath: number;
    areaBound: number;
}

interface Bars {
    byCause: boolean;
    workers: {name: string, rank: number, times: number[]}[];
    ranks: {name: string, rank: number, times: number[]}[];
}

// subjects.c

interface Span {
    begin: number;
    end: number;
}

/** An iteration or a region. */
interface Subject extends Span {
    name: string;
    tasks: number;
    flops: number;
    split: number[];
}

interface Stage extends Span {
    name: string;
    tasks: number;
    pathTasks: number;
    tables: Table<Packed<Cell>>[];
    diagnosis: Diagnosis;
    bars: Bars;
}

// kernels.c

/** Like tasks of a kernel. `longest`, `size`, `slowest` and `kind` are those of the slowest. */
interface TaskCell {
    stage?: string;
    bin: number;
    tasks: number;
    time: number;
    longest: number;
    size?: number;
    slowest: number;
    kind: string;
}

interface Kernel {
    name: string;
    tasks: number;
    slowest: number;
    shortest: number;
    longest: number;
    median: number;
    p99: number;
    hasFlops: boolean;
    bins: number;
    cells: Packed<TaskCell>[];
}

// flames.c

interface FlameGraph {
    kernel: string;
    owner: string;
    meaning: string;
}

interface Flames {
    graphs: FlameGraph[];
    functions: Packed<{name: string, library: string}>[];
    /** `caller` is a frame or -1, and `called` a function. */
    frames: Packed<{caller: number, called: number}>[];
    /** `stage` is 0 outside all stages, `frame` is -1 for rare stacks, and `time` is in seconds. */
    sums: Packed<{graph: number, stage: number, frame: number, samples: number, time: number}>[];
    enough: number;
}

// traffic.c

/** From one group of ranks to another. `messages` and `size` are null if they are not known. */
interface Traffic {
    from: number;
    to: number;
    messages: number;
    size: number;
    /** Of the slowest link between the groups; 0 if no message was timed. */
    meanTime: number;
}

// curves.c

interface WrittenCurve {
    kind: string;
    rank: number;
    workers?: number;
    node?: string;
    limit?: number;
    steps: Packed<{sinceLast: number, mean: number, peak: number}>[];
    end: number;
}

// marks.c

interface WrittenTimeline {
    grain: number;
    tooDeep: number;
    hasDetails: boolean;
    pathTasks: number;
    slowTasks: number;
    labels: Packed<{name: string, colour: number}>[];
    contexts: Packed<{iteration: string, region: string}>[];
    names: string[];
    data: string[];
    accesses: Packed<{data: number, mode: string}>[];
    rows: WrittenRow[];
    merged: Packed<Merged>[];
}

/** A task or a transfer in a block, to which a single mark leads. */
interface Merged {
    /** The block's place in `rows`. */
    row: number;
    mark: number;
    /** The task's number, or that of the task that the transfer fed. */
    task: number;
    /** The task's label, or the transfer's data. */
    subject: number;
}

interface WrittenRow {
    name: string;
    kind: string;
    workerKind: string;
    layer: number;
    rank: number;
    depth: number;
    marks: Packed<MarkRecord>[];
}

type MarkRecord = TaskRecord|TransferRecord|MessageRecord|SliceRecord|BlockRecord;

interface Stretch {
    /** Since the row's last mark ended. */
    gap: number;
    length: number;
}

interface Delivery {
    id: number;
    source: number;
    destination: number;
    size: number;
    sent: number;
    time: number;
    /** The task after which it could leave, or -1. */
    producer: number;
}

interface TaskRecord extends Stretch {
    type: "task";
    label: number;
    number: number;
    flags: number;
    /** From ready to start, and from submitted to ready. */
    queued: number;
    blocked: number;
    /** The worker's time around the kernel: waiting for data, and the runtime's before and after. */
    fetch: number;
    before: number;
    after: number;
    size: number;
    flops: number;
    context: number;
    /** Its number, less that of the dependency that ended last; 0 without one. */
    back: number;
    /** Its first few, as places in `accesses`, or 0; and how many it has beyond those. */
    accesses: number[];
    moreAccesses: number;
    /** In decimal, or 0. */
    tag: string;
    priority: number;
    offCore: number;
    device: number;
    /** These two count from 1 in `names`. */
    name: number;
    source: number;
    /** Of a slow task: the time of its like. */
    usual: number;
    /** `isOwn` if its own rank sent the message; `alone` is how long it lacked only messages. */
    awaited: Packed<{isOwn: number, alone: number, delivery: Packed<Delivery>}>;
}

interface TransferRecord extends Stretch {
    type: "transfer";
    label: number;
    data: number;
    size: number;
    /** 0 if its end was not seen. */
    time: number;
    /** How long before its mark it began. */
    queued: number;
    /** The first task to read this copy, or -1. */
    fed: number;
    isExact: number;
}

interface MessageRecord extends Stretch {
    type: "message";
    label: number;
    delivery: Packed<Delivery>;
}

/** A stay in a region, a phase, a wait or a window; or a stage, which the page adds. */
interface SliceRecord extends Stretch {
    type: "slice";
    label: number;
    context: number;
    stage?: string;
}

interface Part {
    label: number;
    time: number;
}

/** Neighbours that were merged. */
interface BlockRecord extends Stretch {
    type: "block";
    count: number;
    busy: number;
    parts: Packed<Part>[];
    contexts: number[];
    critical: number;
    stageCritical: number;
}
