// The chosen range of time: in words, as a chip that clears it, and as a form. Other filters have such chips too.

import { go, here, range, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { iso, millis, moment, period } from "../lib/format.js";

export const REVERSED = "The range must end after it begins.";

export const isReversed = ({ since, until }) => Boolean(since && until) && millis(since) >= millis(until);

/** An address may also give a time ago, such as "6h". */
const isDate = (time) => /^\d{4}-/.test(time) && !Number.isNaN(millis(time));
const inWords = (time) => (isDate(time) ? moment(time) : `${time} ago`);

export function rangeText() {
  const { since, until } = range();
  if (isDate(since) && isDate(until) && !isReversed({ since, until })) return period(since, until);
  if (since && until) return `${inWords(since)} – ${inWords(until)}`;
  return since ? `From ${inWords(since)}` : until && `Until ${inWords(until)}`;
}

/** The chosen range, if there is one, as a link that clears it. */
export function rangeChip() {
  const text = rangeText();
  return text && filterChip(text, { since: null, until: null }, "Show the whole period");
}

/** A filter in force, as a link that makes the `changes` which remove it. */
export function filterChip(text, changes, action = "Remove") {
  const link = { key: text, href: withQuery(changes), "aria-label": `${text}. ${action}` };
  return h("a.range", link, h("bdi", text), h("span", "✕"));
}

/** A store's only topic narrows nothing. */
export function topicChip() {
  const { topic } = here().query;
  if (!topic || ask(["topics"]).data?.length === 1) return null;
  return filterChip(`On “${topic}”`, { topic: null, network: null }, "Show all topics");
}

/** The form holds the chosen range. Without one, it offers the `{ since, until }` of `whole` to start from. */
export function rangeForm(whole = {}) {
  const chosen = range();
  const shown = chosen.since || chosen.until ? chosen : whole;
  const typed = ({ elements: { since, until } }) => ({
    since: since.value && iso(millis(since.value)),
    until: until.value && iso(millis(until.value)),
  });
  const oninput = ({ currentTarget: form }) =>
    form.elements.until.setCustomValidity(isReversed(typed(form)) ? REVERSED : "");
  const onsubmit = (event) => {
    event.preventDefault();
    go(withQuery(typed(event.target)));
  };
  const field = (label, name) => {
    // A field leaves out seconds that are zero.
    const prefill = isDate(shown[name]) ? iso(millis(shown[name])).slice(0, 19).replace(/:00$/, "") : "";
    // Another range is the reader's own choice, so it replaces what was typed.
    const key = `${chosen.since} ${chosen.until}`;
    return h("label", h("span.note", label), h("input", { key, name, type: "datetime-local", step: 1, prefill }));
  };
  return h(
    "details.range-form.page-only",
    h("summary.note", "Type a range"),
    h("form.tools", { oninput, onsubmit }, field("From", "since"), field("Until", "until"), h("button", "Apply")),
  );
}
