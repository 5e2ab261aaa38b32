// Pieces of charts. They are plain elements, which the style sheet sizes from custom properties.

import { h } from "../lib/dom.js";
import { DAY, HOUR, MINUTE, SECOND, clock, date, exactClock, month } from "../lib/format.js";

const MAX_TICKS = 7;
const ROUND_STEPS = [
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14].map((n) => n * DAY),
];

/** A bar of a chart. A value above zero always gets a visible height. */
export function column(selector, value, top, properties) {
  return h(selector, { "--size": value ? Math.max(value / top, 0.015) : 0, ...properties });
}

export function meter(share, tone = "") {
  return h("span.meter", h(`i${tone}`, { "--size": share }));
}

/** `ticks` are `[share, label]`. */
export function axis(ticks) {
  return h(
    ".ticks",
    ticks.map(([at, label]) => [h("i", { "--at": at }), h("span", { "--at": at }, label)]),
  );
}

/** An axis with labels at round times. */
export function timeAxis(start, end) {
  const least = (end - start) / MAX_TICKS;
  const step = ROUND_STEPS.find((each) => each >= least);
  const label = (time) => {
    if (!step) return month(time);
    return step >= DAY ? date(time) : [h("b", (step < MINUTE ? exactClock : clock)(time)), date(time)];
  };
  const times = (step ? multiples(start, step) : months(start, least)).filter(
    (time) => time >= start && time <= end,
  );
  return axis(times.map((time) => [(time - start) / (end - start), label(time)]));
}

const series = (at) => Array.from({ length: MAX_TICKS + 2 }, (_, n) => at(n));

function multiples(start, step) {
  return series((n) => (Math.ceil(start / step) + n) * step);
}

function months(start, least) {
  const needed = least / (30 * DAY);
  const step = [1, 2, 3, 6].find((each) => each >= needed) ?? 12 * Math.ceil(needed / 12);
  const day = new Date(start);
  return series((n) => Date.UTC(day.getUTCFullYear(), (Math.floor(day.getUTCMonth() / step) + n) * step));
}
