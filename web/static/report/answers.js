// Takes the place of `lib/answers.js` in a report: it is handed the answers, and notes those that it lacks.

import { apiUrl } from "../lib/http.js";

let [answers, lacking] = [{}, new Set()];

/** Returns the set that will hold the URLs that are asked for in vain. */
export function provide(given) {
  [answers, lacking] = [given, new Set()];
  return lacking;
}

export function ask(path, query) {
  const url = apiUrl(path, query);
  if (!answers[url]) lacking.add(url);
  return answers[url] ?? {};
}

export const isAwaited = (answer) => answer.data === undefined && !answer.error;
