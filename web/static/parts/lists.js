// What lists share: a table, paging, controls that change the address, and the download.

import { go, here, withQuery } from "../lib/address.js";
import { isLoading } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { apiUrl, request } from "../lib/http.js";
import { note } from "./basics.js";
import { report } from "./notices.js";
import { hint } from "./glossary.js";

const TYPING_MILLIS = 250;
const NAME_LENGTH = 60;

/** A list with `draw(row)` for each row, or the note `none` if there is no row. */
export function items(rows, draw, none) {
  return rows.length
    ? h(
        "ul.items",
        rows.map((row) => draw(row)),
      )
    : note(none);
}

export const countColumn = (by, label) => ({ by, label, cell: (row) => count(row[by]) });

/**
 * A column is `{ label, cell(row, place) }`, with a `term` if its label needs explaining, and a `by` if the
 * list can be sorted by it. The column with `isName` names the row. `order` is `{ by, ascending }`.
 */
export function table(columns, rows, keyOf, order) {
  const head = ({ label, term, by, isName }) => {
    const isSorted = by && by === order?.by;
    const onclick = () => go(withQuery({ by, ascending: isSorted && !order.ascending }));
    return h(
      isName ? "th.name" : "th",
      { key: label, scope: "col", "aria-sort": isSorted && (order.ascending ? "ascending" : "descending") },
      by && order ? h("button.sort", { onclick }, label) : h("span", label),
      term && hint(term, label),
    );
  };
  const cells = (row, place) =>
    columns.map(({ label, cell, isName }) =>
      h(isName ? "td.name" : "td", { key: label, "data-label": label }, cell(row, place)),
    );
  return h(
    "table",
    h("thead", h("tr", columns.map(head))),
    h(
      "tbody",
      rows.map((row, place) => h("tr", { key: keyOf(row) }, cells(row, place))),
    ),
  );
}

/** Paging for a list of `limit` rows at a time. Its offset is in the address, as the parameter `name`. */
export function paging(limit, name = "offset") {
  const offset = Math.max(parseInt(here().query[name]) || 0, 0);
  const at = (place) => withQuery({ [name]: place || null }, { keepPaging: true });

  /** `total` is null if it is not known, but more rows follow. */
  function pager(total) {
    const last = total == null ? Infinity : Math.max(Math.ceil(total / limit) - 1, 0) * limit;
    // Past the end, go to the last page. Not while it loads, as the total may be the former list's.
    if (offset > 0 && offset >= (total ?? Infinity))
      queueMicrotask(() => isLoading() || go(at(last), { replace: true }));
    if (!offset && !last) return null;
    const extent = `${count(offset + 1)}–${count(Math.min(offset + limit, total ?? Infinity))}`;
    return h(
      ".pager",
      h("span.note", total == null ? extent : `${extent} of ${count(total)}`),
      pageButton("Previous", offset > 0 && at(Math.max(offset - limit, 0))),
      pageButton("Next", offset < last && at(offset + limit)),
    );
  }
  return { query: { offset: offset || null, limit }, offset, limit, pager };
}

/** A button that goes `to` another page of its list, if there is one. */
export function pageButton(label, to) {
  const onclick = ({ currentTarget }) => {
    if (!to) return;
    const list = currentTarget.closest(".card");
    // The next rows may push this button off screen, so the focus goes with the eye to the list's title.
    if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
    list.querySelector("h2").focus({ preventScroll: true });
    go(to);
  };
  return h("button", { onclick, "aria-disabled": !to && "true" }, label);
}

// The second half of a double click on such a button must not open the row that has come under it.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("a") && event.preventDefault());

/** A drop-down list that sets the parameter `name`. `choices` are labels by value. */
export function chooser(label, name, choices, chosen = here().query[name] ?? "") {
  const onchange = ({ target }) =>
    go(withQuery({ [name]: target.value, ...(name === "by" && { ascending: null }) }));
  const options = Object.entries({ ...choices, [chosen]: choices[chosen] ?? chosen });
  return h(
    "select",
    { "aria-label": label, value: chosen, onchange },
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );
}

let typing;

/** A text field that sets the parameter `name` while the reader types. */
export function searchField(label, name = "search") {
  const oninput = ({ target }) => {
    const search = () => target.isConnected && go(withQuery({ [name]: target.value }), { replace: true });
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_MILLIS);
  };
  const value = here().query[name];
  return h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 10_000,
    value,
    oninput,
  });
}

const preparing = new Set();

/** A button that downloads a list as a CSV file. */
export function download(name, path, query) {
  return saveButton("CSV", name, apiUrl(path, { csv: true, ...query }), `${fileName(name, query)}.csv`);
}

export function reportButton(query) {
  return saveButton("Report", "report", apiUrl(["report"], query), `${fileName("report", query)}.html`);
}

/** Such as "posts-x-storm-from-2024-10-15": what the file holds, the page that it is from, and its filters. */
function fileName(name, { search, link, domain, story, handle, text, where, since, until } = {}) {
  const times = [since && `from-${since}`, until && `until-${until}`].map((time) => time?.replace(/(T00:00)?:00Z$|Z$/, ""));
  const about = [...here().path.slice(1), search, link, domain, story, handle, text, where].flat();
  const safe = (parts, length) =>
    (parts.join(" ").replaceAll("<", " under ").replaceAll(">", " over ").match(/[\p{L}\p{N}_]+/gu) ?? []).join("-").slice(0, length);
  return [safe([name, ...new Set(about)], NAME_LENGTH), safe(times)].filter(Boolean).join("-");
}

/** A link could not carry the token, so the file is fetched and then saved. */
function saveButton(usual, name, url, file) {
  const onclick = async () => {
    if (preparing.has(url)) return;
    preparing.add(url);
    redraw();
    try {
      const href = URL.createObjectURL(await request(url, { read: "blob", seconds: 3600 }));
      Object.assign(document.createElement("a"), { href, download: file }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      report(`The download failed. ${error.message}`);
    }
    preparing.delete(url);
    redraw();
  };
  const label = preparing.has(url) ? "Preparing…" : usual;
  return h("button.download", { onclick, "aria-label": `${label}: download the ${name}` }, label);
}
