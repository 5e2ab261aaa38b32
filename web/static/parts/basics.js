// The small parts that every page is made of.

import { accountAddress, range, topicAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { accountName, capitalised, networkName } from "../lib/format.js";
import { direction, pieces } from "../lib/text.js";
import { REVERSED, isReversed, rangeChip, rangeForm } from "./range.js";

/** `tools` stand beside the title. */
export function card(title, tools, ...body) {
  return h("section.card", { key: typeof title === "string" ? title : null }, h("header", h("h2", { tabindex: -1 }, title), tools && h(".tools", tools)), body);
}

export function heading(kind, title, details, stats) {
  return h(
    ".heading",
    h(".identity", h(".eyebrow", kind), h("h1", title), details),
    stats && h(".stats", stats),
  );
}

export const stat = (label, value) => h(".stat", h(".note", label), h(".value", value));
export const entry = (label, value) => h("div", h("dt", label), h("dd", value));
export const note = (...text) => h("p.note", text);
export const empty = (title, ...body) => h(".card.empty", h("h1", title), body);

/** Writes a score, or the reason why there is none. */
export function scoreOr(value, write, reason) {
  return value == null ? h("span.missing", capitalised(reason ?? "not known")) : write(value);
}

/** Links that switch between views. Each is `[label, href, isCurrent]`. */
export function switcher(selector, name, links) {
  const link = ([label, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, label);
  return h(`nav${selector}`, { "aria-label": name }, links.map(link));
}

const revealed = new WeakMap();

/** Scrolls each switcher sideways to its chosen link, once, so that the reader can still scroll to the others. */
export function revealChosenTabs() {
  for (const link of document.querySelectorAll("nav [aria-current]")) {
    const nav = link.parentNode;
    if (revealed.get(nav) === link) continue;
    revealed.set(nav, link);
    const [whole, part] = [nav.getBoundingClientRect(), link.getBoundingClientRect()];
    nav.scrollLeft += part.left + part.width / 2 - (whole.left + whole.width / 2);
  }
}

export function accountLink(account, topic) {
  const href = accountAddress(account.account_id, topic);
  return h(
    "span.who",
    h("a", { href }, h("bdi", accountName(account))),
    account.verified && h("span.badge", { role: "img", "aria-label": "verified", title: "Verified" }, "✓"),
  );
}

export function topicTags(network, topics) {
  return topics.map((topic) => h("a.tag", { href: topicAddress(network, topic) }, topic));
}

export const isWebAddress = (url) => /^https?:\/\//i.test(url);

/** Only a web address becomes a link. */
export function outsideLink(url, label) {
  if (!isWebAddress(url)) return label;
  return h("a.outside", { href: url, target: "_blank", rel: "noopener noreferrer nofollow" }, label);
}

/** Somebody's words, in their own direction. Handles and links run left to right within them. */
export function writing(selector, properties, text, link = (url) => url) {
  const piece = ({ kind, text }) => (kind === "words" ? text : h("bdi", kind === "link" ? link(text, text) : text));
  return h(selector, { ...properties, dir: direction(text) }, pieces(text).map(piece));
}

export const onNetwork = ({ url, network }) => url && outsideLink(url, `Open on ${networkName(network)}`);

/**
 * Draws an answer's data, or says why there is none. While the answer to other parameters loads, the former
 * data fades out but keeps its space, so that the page does not jump.
 */
export function loaded({ data, error, former }, draw) {
  if (data !== undefined) return h(".part", draw(data));
  if (error) return h(".part", h("p.failure", explained(error)));
  return h(
    ".part",
    { "aria-busy": "true" },
    former !== undefined && draw(former),
    h("p.loading", "Loading…"),
  );
}

function explained({ status, message }) {
  if (status === 401) return "This needs the token.";
  return status === 400 && isReversed(range()) ? REVERSED : message;
}

/** Like `loaded`, for a page's main subject. A 404 gives a "Not found" page that offers `otherwise`. */
export function loadedOrNotFound(answer, draw, ...otherwise) {
  if (![400, 404].includes(answer.error?.status)) return loaded(answer, draw);
  const chip = rangeChip();
  return empty("Not found", h("p", explained(answer.error)), chip && [chip, rangeForm()], otherwise);
}
