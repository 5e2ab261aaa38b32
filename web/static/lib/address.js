// A view's whole state is its address, such as `#/topic/x/storm?show=accounts&by=followers`.

import { redraw } from "./dom.js";

/** `{ path, query }`: the parts before the question mark, and the parameters after it. */
export function here() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
  return {
    path: path.split("/").filter(Boolean).map(decoded),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/**
 * Encodes `path` and `query` for a URL.
 * An array repeats its parameter, an empty one is left out, and times stay readable.
 */
export function encodeUrl(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((each) => [name, each]));
  const given = pairs.filter(([, value]) => value != null && value !== "" && value !== false);
  const parameters = new URLSearchParams(given).toString();
  return `${path.map(encodeURIComponent).join("/")}${parameters && "?"}${parameters}`.replaceAll("%3A", ":");
}

export const address = (path, query) => `#/${encodeUrl(path, query)}`;

const unpaged = (query) => Object.fromEntries(Object.entries(query).filter(([name]) => !/(offset|cursor)$/.test(name)));

/** This address with some parameters changed. Lists return to their first page unless `keepPaging`. */
export function withQuery(changes, { keepPaging = false } = {}) {
  const { path, query } = here();
  return address(path, { ...(keepPaging ? query : unpaged(query)), ...changes });
}

/** The chosen range of time, as the API takes it. */
export function range() {
  const { since, until } = here().query;
  return { since, until };
}

/** The chosen topic and range, as the API takes them. Links carry them from page to page. */
export function scope() {
  const { path, query } = here();
  const [kind, first, second] = path;
  if (kind === "topic") return { network: first, topic: second, ...range() };
  return { network: query.network, topic: kind === "account" ? second : query.topic, ...range() };
}

/** The page of a story, a group or a post, in the present scope. */
export const subjectAddress = (kind, id) => address([kind, id], scope());

export function accountAddress(id, topic = scope().topic) {
  return address(["account", id, ...(topic ? [topic] : [])], { ...scope(), topic: null });
}

/** The parameters with which each tab of a topic was last shown, and those of the tab that was shown last. */
const tabQueries = new Map();
let topicQuery = {};

/** A topic in the present range, with the tab, order and filters that the reader last had on any topic. */
export const topicAddress = (network, topic) => address(["topic", network, topic], { ...topicQuery, ...range() });

/** Another tab of this topic, as it was left. The range and the search are the same on all tabs. */
export function tabAddress(show, changes) {
  const { path, query } = here();
  return address(path, { ...tabQueries.get(show), show, ...range(), search: query.search, ...changes });
}

function rememberTab() {
  const { path, query } = here();
  if (path[0] !== "topic") return;
  topicQuery = unpaged(query);
  tabQueries.set(query.show ?? "stories", topicQuery);
}

export function go(to, { replace = false } = {}) {
  if (to === location.hash) return;
  if (replace) history.replaceState(null, "", to);
  else history.pushState(null, "", to);
  arrive();
}

// The browser would restore the scroll position before the rows are there, so it is kept here.
history.scrollRestoration = "manual";
let visit; // the key of this history entry's scroll position in `sessionStorage`
let page;
let wantedScroll;

function rememberScroll() {
  if (visit) sessionStorage.setItem(visit, scrollY);
}

function enter() {
  rememberTab();
  if (!history.state) history.replaceState(`scroll-${Math.random()}`, "");
  const formerPage = page;
  [visit, page] = [history.state, here().path.join("/")];
  wantedScroll = sessionStorage.getItem(visit);
  if (page === formerPage) return;
  scrollTo(0, 0);
  document.querySelector("main")?.focus({ preventScroll: true });
}

function arrive() {
  rememberScroll();
  enter();
  redraw();
}

/** Call this after each drawing. It keeps trying while the page `isLoading`, since the page may still grow. */
export function restoreScroll(isLoading) {
  if (wantedScroll != null) scrollTo(0, Number(wantedScroll));
  if (!isLoading) wantedScroll = null;
}

addEventListener("popstate", arrive);
addEventListener("pagehide", rememberScroll);
enter();
