// Takes the place of `lib/answers.js` in a report: it is handed the answers, and notes those that it lacks.

import { apiUrl } from "../lib/http.js";

let [answers, filters, lacking] = [{}, {}, new Set()];

/** Returns the set that will hold the URLs that are asked for in vain. */
export function provide(given, reportFilters) {
  [answers, filters, lacking] = [given, reportFilters, new Set()];
  return lacking;
}

/** Each of the report's filters applies, unless the view sets it itself. */
export function ask(path, query = {}) {
  const own = Object.entries(query).filter(([, value]) => value != null);
  const url = apiUrl(path, { ...filters, ...Object.fromEntries(own) });
  if (!answers[url]) lacking.add(url);
  return answers[url] ?? {};
}

export const isAwaited = (answer) => answer.data === undefined && !answer.error;
