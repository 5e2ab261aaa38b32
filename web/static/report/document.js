// A whole report: the finding, the subject's page or an overview, and then the caveats and the provenance.

import { address } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { capitalised, count, counted, listed, moment, networkName } from "../lib/format.js";
import { accountPage } from "../pages/account.js";
import { groupPage } from "../pages/group.js";
import { storyPage } from "../pages/story.js";
import { gapList } from "../pages/topic.js";
import { card, entry, loaded, note } from "../parts/basics.js";
import { CAVEAT, meaningOf } from "../parts/glossary.js";
import { rangeText } from "../parts/range.js";
import { findingOn } from "./findings.js";
import { markup, withAfter } from "./markup.js";
import { overviewPage } from "./overview.js";

const PAGES = { story: storyPage, group: groupPage, account: accountPage };
const STYLES = ["base", "lists", "charts", "pages", "report"];
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const INPUTS = 20;
const FILTERS = {
  search: (words) => `with the words “${words}”`,
  link: (link) => `that link to ${link}`,
  story: (id) => `in ${id}`,
  group: (id) => `by members of ${id}`,
  account: (name) => `by ${name}`,
  topic: (...names) => `on ${listed(names.map((name) => `“${name}”`))}`,
  network: (name) => `on ${networkName(name)}`,
  lang: (...codes) => `in the language ${codes.join(" or ")}`,
};

/** The reader cannot point at a drawing to learn what it shows. */
const CAPTIONS = {
  ".lanes": note("A dot is one member's post. A line joins the posts of one shared act."),
  "svg.ring": note("A line joins two members that share acts. The more they share, the thicker it is."),
};

/** `web/report.py` says what `about` holds. */
export function reportDocument(about, files) {
  const { subject, filters, provenance } = about;
  const range = { since: filters.since?.[0], until: filters.until?.[0] };
  location.hash = address([], { ...range, more: subject?.kind === "group", order: "retweets" });
  const words = Object.keys(FILTERS).flatMap((name) => (filters[name] ? FILTERS[name](...filters[name]) : []));
  const chosen = [words.join(" "), rangeText()].filter(Boolean).join(" · ");
  const scope = words.length ? `Posts ${chosen}` : chosen;
  const { title, body } = subject ? PAGES[subject.kind](subject.id) : overviewPage(scope || "All collected posts", about, range);
  const opening = subject && [scope && h("p.scope", "Limited to: ", h("bdi", scope)), findingOn(subject)];

  const terms = new Map();
  const findings = markup(withAfter(body, { ".heading": opening, ...CAPTIONS }), terms);
  const top = h("header.top", h("span.brand", "credstream report"), note(`Made ${moment(provenance.time)} UTC`));
  const end = [caveats(terms, about, findings), sources(about, scope)];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
${markup(h("title", `${title} · credstream report`))}
<style>${STYLES.map((name) => files[`styles/${name}.css`]).join("\n")}</style>
</head>
<body>
${markup(top)}
<main><div class="page on-${subject?.kind ?? "posts"}">${findings}${markup(end, new Map())}</div></main>
</body>
</html>
`.toWellFormed();
}

function caveats(terms, { hidden }, findings) {
  const meaning = ([name, label]) => {
    const [says, doesNotSay] = meaningOf(name);
    return entry(capitalised(meaningLabel(name, label)), [says?.replace(/^Your /, "The sender’s "), " ", h("span.note", doesNotSay)]);
  };
  const gaps = ({ topic, gap_count, gaps }) =>
    gap_count > 0 && [h("p", `Posts on “${topic}” were missed:`), gapList({ gaps, gap_count })];
  return card(
    "Caveats",
    null,
    h(
      "p",
      "This was written by credstream, a program that collects posts into a store and finds what spreads. ",
      "It counts only the stored posts, which may be a small part of all, as they were when this was made. ",
      CAVEAT,
    ),
    h("p", "Long lists are cut short. A post has no link if it was collected without its id or address."),
    /sender’s|labelled/i.test(findings) &&
      h("p", "What is marked “Sender’s” or “labelled” was added by the people who sent this, and not found by credstream."),
    hidden.length > 0 && h("p", "The senders have hidden some stories from the lists. Those posts still count in the figures."),
    loaded(ask(["topics"]), (topics) => topics.map(gaps)),
    h("dl.meanings", [...terms].map(meaning)),
  );
}

/** A label such as "3 denials" or "Asks" is about one row, so the term's own name stands in for it. */
function meaningLabel(name, label) {
  const text = [label].flat().join("");
  return /\d/.test(text) || name === "stance" ? name.replaceAll("_", " ") : text;
}

function sources({ provenance, command }, scope) {
  const { credstream, time, models, weights, topics, inputs } = provenance;
  const pairs = (values) => Object.entries(values).map(([name, value]) => `${name} = ${value}`).join(", ");
  const input = ({ kind, name, size, xxh128, options, is_unfinished, read_at }) => {
    const facts = [
      kind,
      size != null && counted(size, "byte"),
      xxh128 && `xxh128 ${xxh128}`,
      pairs(options ?? {}),
      read_at && `read ${moment(read_at)}`,
      is_unfinished && "not read to its end",
    ];
    return h("p", h("bdi", name), " ", h("span.note", facts.filter(Boolean).join(" · ")));
  };
  const topic = ([name, terms]) => h("p", h("bdi", name), ": ", h("bdi", terms || "every post"));
  const unlisted = inputs.length > INPUTS && note(`and ${count(inputs.length - INPUTS)} more`);
  return card(
    "Provenance",
    null,
    h(
      "dl.meanings",
      entry("To repeat it", h("code", command)),
      entry("Filters", scope || "None"),
      entry("Made", `${moment(time)} UTC, by credstream ${credstream}`),
      entry("Inputs", inputs.length ? [inputs.slice(0, INPUTS).map(input), unlisted] : "None recorded"),
      Object.keys(topics).length > 0 && entry("Topics", Object.entries(topics).map(topic)),
      entry("Models", `${models.version}, ${models.shipped ? "as shipped" : "the store's own"}`),
      entry("Credibility’s weights", pairs(weights)),
    ),
  );
}
