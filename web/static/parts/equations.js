// How an account's credibility comes about, step by step.

import { h } from "../lib/dom.js";
import { compact, counted, figure, fineScore, percent, score } from "../lib/format.js";
import { note } from "./basics.js";
import { axis, column } from "./charts.js";

const DIRECTIONS = { above: "▲ above", below: "▼ below", at: "at" };
const SHARE_TONES = [5, 3, 1];
const DECADES = 5;

export function equations({ topic, credibility, histogram, deviations, steps, shares, cautions }) {
  return h(
    "details.card.folded",
    h("summary", h("h2", "How its credibility is computed")),
    note(`The accounts on “${topic}”, by credibility`),
    distribution(histogram, credibility),
    cautions.map((caution) => h("p.low", caution)),
    note(
      "Eq. 1–5 are distances from the formula's values. Bars start at the median account; a mark is a factor of ten.",
    ),
    h(
      "ol.equations",
      deviations.map((each) => row(each, each.typical != null && deviation(each))),
      steps.map((each) => row(each, each.name === "raw" && parts(shares))),
    ),
  );
}

function distribution(bins, own) {
  const top = Math.max(...bins);
  const bar = (accounts, place) => {
    const title = `${score(place / bins.length)} to ${score((place + 1) / bins.length)}: ${counted(accounts, "account")}`;
    return column(`i.class${Math.floor((5 * place) / bins.length) + 1}`, accounts, top, { title });
  };
  return h(
    ".histogram",
    h(
      ".columns",
      { role: "img", "aria-label": "Accounts by credibility" },
      bins.map(bar),
      h(".pointer", { "--at": own }, h("span", "this account")),
    ),
    axis([0, 0.2, 0.4, 0.6, 0.8, 1].map((at) => [at, String(at)])),
  );
}

function row({ equation, name, measures, inputs, direction, mean, reference, value }, picture) {
  return h(
    "li.equation",
    h("span.chip", equation),
    h(
      ".what",
      h("p", h("strong", measures), " ", h("code", name)),
      note(inputs),
      reference && note(`${direction} the formula's ${figure(mean)} (${reference})`),
    ),
    picture && h(".picture", picture),
    h(
      "span.result",
      name === "credibility" ? fineScore(value) : value >= 1e6 ? value.toExponential(2) : figure(value),
    ),
  );
}

function deviation({ own, typical, beside_typical: side }) {
  const decades = side === "at" ? 0 : Math.min(Math.abs(Math.log10(own / typical)), DECADES);
  return [
    h(`.deviation.${side}`, h("i", { "--size": decades / DECADES })),
    note(
      h("strong", compact(own)),
      " ",
      h(`span.${side}`, DIRECTIONS[side]),
      ` the typical ${compact(typical)}`,
    ),
  ];
}

function parts(shares) {
  const tone = (place) => `i.class${SHARE_TONES[place]}`;
  return [
    h(
      ".meter",
      shares.map(({ share }, place) => h(tone(place), { "--size": share })),
    ),
    h(
      "p.legend.note",
      shares.map(({ share, term }, place) => h("span", h(tone(place)), `${percent(share)} ${term}`)),
    ),
  ];
}
