// The account as a picture. Each factor takes its loss from the end of what the one before left.

import {piece, plainBar, share} from "./charts.js";
import {element, swatch} from "./dom.js";
import {percent} from "./units.js";

/** @param {Factor} factor @param {number} left */
function factorRow({name, meaning, keeps, isLow}, left) {
    const isKnown = keeps !== null;
    const words = isKnown ? `keeps ${percent(keeps)}, and loses time to ${meaning}` : "is not known";
    const pieces = isKnown ?
        [
            piece(left * keeps, "var(--executing)"),
            piece(left * (1 - keeps), isLow ? "var(--scheduling)" : "var(--other)")
        ] :
        element("div", {class: "unknown", style: `width: ${share(left)}`});
    return [
        element("span", {title: meaning}, name),
        element("div",
                {class: "bar", role: "img", "aria-label": `${name} ${words}`, title: `${name} ${words}`},
                pieces),
        element(isLow ? "b" : "span", {class: isKnown ? undefined : "faint"},
                isKnown ? percent(keeps) : "not known")
    ];
}

// `whole` names what the account is of.
/** @param {Account} account @param {string} whole */
export function accountChart(account, whole) {
    if (!account)
        return null;
    let left = 1;
    const rows = account.factors.map(factor => {
        const row = factorRow(factor, left);
        left *= factor.keeps ?? 1;
        return row;
    });
    const overall = plainBar(account.overall, "var(--executing)");
    const key = (colour, words) => element("span", {}, swatch(colour), words);
    return element("div", {id: "account"}, element("h3", {}, `What each factor keeps of ${whole}'s time`),
                   element("div", {class: "bars"}, rows, element("b", {}, "overall"), overall,
                           element("b", {}, percent(account.overall))),
                   element("div", {class: "keys faint"}, key("var(--executing)", "left"),
                           key("var(--other)", "lost"), key("var(--scheduling)", "lost to a fault")));
}
