// A flame graph of the selected kernel, of the program's own code, or of StarPU's. flames.c writes the sums.

import {FEW_CHARTS, share} from "./charts.js";
import {data, unpack} from "./data.js";
import {element, faint, linkButton, swatch} from "./dom.js";
import {live} from "./live.js";
import {go} from "./selection.js";
import {best} from "./numbers.js";
import {facetKey, facetWords, selection, timeline, without} from "./state.js";
import {count, percent, seconds} from "./units.js";

const NARROWEST_FRAME = 0.003, FRAME_HEIGHT = 18, MOST_LIBRARY_KEYS = 12;
const FUNCTIONS = data.flames?.functions.map(unpack) ?? [];
const FRAMES = data.flames?.frames.map(unpack) ?? [];
const SUMS = data.flames?.sums.map(unpack) ?? [];
const LIBRARIES = [...new Set(FUNCTIONS.map(({library}) => library))];

// The tree of one graph's stacks, within the selected stage.
/** @param {FlameGraph} graph @param {Chosen} scope @returns {FlameNode} */
function flameTree(graph, scope = selection) {
    const makeNode = ({name, library}, parent, frame) =>
        ({name, library, parent, frame, time: 0, samples: 0, children: new Map()});
    const root = makeNode({name: graph.kernel ?? graph.meaning, library: null}, null);
    for (const {graph: index, stage, frame: innermost, samples, time} of SUMS) {
        if (data.flames.graphs[index] !== graph || String(stage) !== (scope.stage ?? String(stage)))
            continue;
        const stack = innermost < 0 ? [-1] : [];
        for (let frame = innermost; frame >= 0; frame = FRAMES[frame].caller)
            stack.unshift(frame);
        let node = root;
        for (const frame of [null, ...stack]) {
            const called = FUNCTIONS[FRAMES[frame]?.called] ?? {name: "(rare stacks)", library: null};
            if (frame !== null && !node.children.has(frame))
                node.children.set(frame, makeNode(called, node, String(frame)));
            node = frame === null ? root : node.children.get(frame);
            node.time += time;
            node.samples += samples;
        }
    }
    return root;
}

/** @param {FlameNode} node @returns {FlameNode[]} */
function nodesUnder(node) {
    return [...node.children.values()].flatMap(child => [child, ...nodesUnder(child)]);
}

/** @param {FlameGraph} graph @returns {Chosen} */
function choiceOf(graph) {
    return graph.kernel === null ? {code: graph.owner} : {kernel: graph.kernel};
}

// Leads to the frame in which a function has the most time, in the graphs of that owner.
/** @param {string} name @param {string} owner @param {Chosen} scope @returns {State} */
export function stateOfFunction(name, owner, scope) {
    const graphs = data.flames?.graphs.filter(graph => graph.owner === owner) ?? [];
    const places = graphs.flatMap(graph => nodesUnder(flameTree(graph, scope)).map(node => ({graph, node})));
    const place = best(places, ({node}) => node.name === name ? node.time : 0);
    return place &&
        {selection: {...scope, ...choiceOf(place.graph), frame: place.node.frame}, place: "functions"};
}

// A library keeps its colour in every graph.
/** @param {string} library */
function colourOfLibrary(library) {
    return library ? `hsl(${(215 + 137.5 * LIBRARIES.indexOf(library)) % 360} 60% 78%)` : "#ccd1d9";
}

// Callers stand above what they call. `focus` fills the width, and a click makes another frame do so.
/** @param {FlameNode} root @param {FlameNode} focus @param {(node: FlameNode) => void} setFocus */
function flameGraph(root, focus, setFocus) {
    const boxes = [], libraries = new Set();
    let rows = 0;
    const add = (node, depth, left, width) => {
        libraries.add(node.library);
        const words = `${percent(node.time / root.time)}, ${count(node.samples, "sample")}`;
        rows = Math.max(rows, depth + 1);
        boxes.push(element("button", {
            title:
                `${node.name}${node.library ? ` in ${node.library}` : ""}: ${seconds(node.time)}, ${words}`,
            style: `top: ${depth * FRAME_HEIGHT}px; left: ${share(left)}; width: ${share(width)}; ` +
                `background: ${colourOfLibrary(node.library)}`,
            click: () => setFocus(node)
        },
                           width > 0.03 &&
                               [node.name, " ", element("span", {}, percent(node.time / root.time))]));
    };
    const addTree = (node, depth, left) => {
        add(node, depth, left, node.time / focus.time);
        for (const child of [...node.children.values()].sort((a, b) => b.time - a.time)) {
            if (child.time > NARROWEST_FRAME * focus.time)
                addTree(child, depth + 1, left);
            left += child.time / focus.time;
        }
    };
    const callers = [];
    for (let node = focus.parent; node; node = node.parent)
        callers.unshift(node);
    callers.forEach((node, depth) => add(node, depth, 0, 1));
    addTree(focus, callers.length, 0);
    const key = library => element("span", {class: "name"}, swatch(colourOfLibrary(library)), library);
    return [
        element("div", {class: "flames", style: `height: ${rows * FRAME_HEIGHT}px`}, boxes),
        element("div", {class: "keys faint", id: "libraries"},
                [...libraries].filter(Boolean).slice(0, MOST_LIBRARY_KEYS).map(key))
    ];
}

export function flameView() {
    if (!data.flames?.sums.length)
        return null;
    const {graphs, enough} = data.flames, times = graphs.map(() => 0);
    SUMS.forEach(({graph, time}) => times[graph] += time);
    const ranked = [...graphs].sort((a, b) => times[graphs.indexOf(b)] - times[graphs.indexOf(a)]);
    const choose = graph => go({
        selection: {...without(selection, "kernel", "code", "frame"), ...choiceOf(graph)},
        view: timeline?.view
    });
    const setFocus = ({frame}) =>
        go({selection: {...without(selection, "frame"), ...(frame && {frame})}, view: timeline?.view});
    const build = () => {
        const isInStage = graph => !selection.stage || flameTree(graph).samples > 0;
        const graph = "kernel" in selection ?
            graphs.find(graph => graph.kernel === selection.kernel) :
            graphs.find(graph => graph.owner === selection.code) ?? ranked.find(isInStage);
        const root = graph && flameTree(graph);
        const focus = root && (nodesUnder(root).find(node => node.frame === selection.frame) ?? root);
        const tab = other => linkButton(other.kernel ?? other.meaning, () => choose(other),
                                        {class: "link name", "aria-pressed": other === graph});
        const samples = root?.samples ?? 0, unnarrowed = facetWords(["rank", "region", "iteration"]);
        return [
            element("div", {class: "keys"},
                    ranked.filter((other, i) => i < FEW_CHARTS || other.kernel === null || other === graph)
                        .map(tab)),
            samples > 0 && flameGraph(root, focus, setFocus),
            faint(count(samples, "sample"), selection.stage && ` in stage ${selection.stage}`,
                  samples < enough ? ": too few to trust their shares." :
                                     ". Callers stand above what they call. Click a function to widen it.",
                  focus !== root && " Esc shows all again.",
                  unnarrowed && ` This is not narrowed to ${unnarrowed}.`)
        ];
    };
    return live(build, () => `${facetKey()} ${selection.code} ${selection.frame}`);
}
