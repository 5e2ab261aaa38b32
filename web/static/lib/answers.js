// A cache of the API's answers. A page calls `ask` while it is drawn, and is redrawn when an answer arrives.
// The answers on screen are refreshed one request at a time, since the server runs one query at a time anyway.

import { redraw } from "./dom.js";
import { apiUrl, request } from "./http.js";

const [MIN_INTERVAL, MAX_INTERVAL] = [4000, 20_000];
const INTERVAL_FACTOR = 10; // A slow answer is kept this many times as long as it took.
const REMEMBERED = 80; // Answers that are off screen are kept, so that Back finds a page as it was.
const [AT_ONCE, UNDER_WAY] = [0, Infinity]; // Special values of an answer's `dueAt`.

/** The answers by URL, the most recently shown last. */
const answers = new Map();
let shown = new Set(); // the answers that the last drawing used
let asked = new Set(); // the answers that the drawing in progress has used so far
let timer;
let isFetching = false;

/**
 * Returns `{ data, error, former, isFresh }`. `data` and `error` are both undefined until the server has answered.
 * Meanwhile, `former` may hold what the same route gave for other parameters.
 * An answer that was remembered from an earlier page is not fresh until the server has answered again.
 */
export function ask(path, query) {
  const [url, route] = [apiUrl(path, query), apiUrl(path)];
  const sibling = [...shown].findLast((each) => each.route === route);
  const answer = answers.get(url) ?? { url, route, former: sibling?.data ?? sibling?.former, dueAt: AT_ONCE };
  answers.delete(url);
  answers.set(url, answer);
  if (answers.size > REMEMBERED + asked.size) answers.delete(answers.keys().next().value);
  if (!shown.has(answer)) {
    answer.isFresh = false;
    if (answer.dueAt !== UNDER_WAY) answer.dueAt = AT_ONCE;
  }
  asked.add(answer);
  return answer;
}

/** Runs `draw`, and then fetches what it asked for. */
export function collecting(draw) {
  asked = new Set();
  const view = draw();
  shown = asked;
  fetchNext();
  return view;
}

export const isAwaited = (answer) => answer.data === undefined && !answer.error;

export const isLoading = () => [...shown].some(isAwaited);

/** The failures among the answers that this drawing has asked for so far. */
export const failures = () => [...asked].flatMap((answer) => answer.error ?? []);

export function refreshAll() {
  for (const answer of shown) answer.dueAt = AT_ONCE;
  fetchNext();
}

/** Whether every answer on screen has arrived since the last `refreshAll`. */
export function isRefreshed() {
  return [...shown].every(
    ({ dueAt, error }) => dueAt !== AT_ONCE && dueAt !== UNDER_WAY && !error?.isTransient,
  );
}

async function fetchNext() {
  if (isFetching) return;
  clearTimeout(timer);
  const byUrgency = [...shown].sort(
    (one, other) => isAwaited(other) - isAwaited(one) || one.dueAt - other.dueAt,
  );
  const [answer] = byUrgency;
  if (!answer || (document.hidden && answer.dueAt !== AT_ONCE)) return;
  if (answer.dueAt > Date.now()) {
    timer = setTimeout(fetchNext, answer.dueAt - Date.now());
    return;
  }
  isFetching = true;
  await renew(answer);
  isFetching = false;
  redraw();
}

async function renew(answer) {
  const started = Date.now();
  answer.dueAt = UNDER_WAY;
  try {
    [answer.data, answer.error] = [await request(answer.url), undefined];
    answer.isFresh = true;
  } catch (error) {
    answer.error = error;
    if (!error.isTransient) answer.data = undefined; // It was deleted, or this reader may not see it.
  }
  answer.former = undefined;
  const interval = answer.error ? 0 : Math.min(INTERVAL_FACTOR * (Date.now() - started), MAX_INTERVAL);
  if (answer.dueAt === UNDER_WAY) answer.dueAt = Date.now() + Math.max(MIN_INTERVAL, interval);
}

document.addEventListener("visibilitychange", fetchNext);
