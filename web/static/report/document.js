// A whole report: the subject's page, or an overview of the chosen posts, then the caveats and the provenance.

import { address } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { capitalised, count, counted, listed, millis, moment, networkName, sum } from "../lib/format.js";
import { accountPage } from "../pages/account.js";
import { groupPage } from "../pages/group.js";
import { storyPage } from "../pages/story.js";
import { gapList } from "../pages/topic.js";
import { amplifiedList } from "../parts/accounts.js";
import { card, entry, heading, loaded, note, stat } from "../parts/basics.js";
import { CAVEAT, meaningOf } from "../parts/glossary.js";
import { largestGroups, mostRetweeted, mostShared } from "../parts/overview.js";
import { doubtfulPosts, firstPosts } from "../parts/posts.js";
import { rangeText } from "../parts/range.js";
import { storyList } from "../parts/stories.js";
import { timeline } from "../parts/timeline.js";
import { markup } from "./markup.js";

const PAGES = { story: storyPage, group: groupPage, account: accountPage };
const STYLES = ["base", "lists", "charts", "pages", "report"];
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const [POSTS, EARLIEST, INPUTS] = [8, 5, 20];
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

/** Each filter is a list of values. The caller adds them to every request. */
export function reportDocument({ subject, filters, provenance }, files) {
  const range = { since: filters.since?.[0], until: filters.until?.[0] };
  location.hash = address([], { ...range, more: subject?.kind === "group" });
  const words = Object.keys(FILTERS).flatMap((name) => (filters[name] ? FILTERS[name](...filters[name]) : []));
  const chosen = [words.join(" "), rangeText()].filter(Boolean).join(" · ");
  const scope = words.length ? `Posts ${chosen}` : chosen;
  const { title, body } = subject ? PAGES[subject.kind](subject.id) : overview(scope || "All stored posts", filters, range);

  const terms = new Map();
  const findings = markup([subject && scope && note("Only these are counted: ", h("bdi", scope)), body], terms);
  const top = h("header.top", h("span.brand", "credstream report"), note(`Made ${moment(provenance.time)} UTC`));
  const end = [caveats(terms), sources(provenance, subject, scope)];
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
<main><div class="page">${findings}${markup(end, new Map())}</div></main>
</body>
</html>
`.toWellFormed();
}

function overview(title, filters, range) {
  const isChosen = (each) => ["topic", "network"].every((name) => filters[name]?.includes(each[name]) ?? true);
  const topics = (ask(["topics"]).data ?? [])
    .filter(isChosen)
    .map((each) => ({ ...each, activity: ask(["topics", each.topic, "activity"], { network: each.network }).data }))
    .filter(({ activity }) => activity);
  if (!topics.length) return { title, body: [heading("Overview", title), note("No stored post passes these filters.")] };

  const total = (path, query) => count(ask(path, { ...query, limit: 1 }).data?.total);
  const first = Math.min(...topics.map(({ activity }) => millis(activity.first_at)));
  const last = Math.max(...topics.map(({ activity }) => millis(activity.last_at)));
  const isTraced = filters.search || filters.link;
  const body = [
    heading("Overview", h("bdi.claim", title), h(".facts", `${moment(first)} to ${moment(last)}`), [
      stat("Posts", total(["posts"])),
      stat("Stories", total(["stories"])),
      stat("Groups", total(["groups"])),
    ]),
    topics.map(topicTimeline),
    storyList({}),
    isTraced && firstPosts("Earliest posts", "oldest", EARLIEST),
    firstPosts("Most retweeted posts", "retweets", POSTS),
    doubtfulPosts({}, () => null),
    topics.map(({ topic, network }) =>
      mostRetweeted({ topic, network, ...range }, `Most retweeted on “${topic}”, on ${networkName(network)}`),
    ),
    amplifiedList({}),
    largestGroups({}),
    mostShared({}),
  ];
  return { title, body };
}

function topicTimeline({ topic, network, activity, gaps }) {
  const posts = sum([...activity.posts, activity.earlier, activity.later]);
  return card(`${counted(posts, "post")} on “${topic}”, on ${networkName(network)}`, null, timeline(activity, gaps));
}

function caveats(terms) {
  const meaning = ([name, label]) => {
    const [says, doesNotSay] = meaningOf(name);
    return entry(capitalised(meaningLabel(name, label)), [says, " ", h("span.note", doesNotSay)]);
  };
  const gaps = ({ topic, gap_count, gaps }) =>
    gap_count > 0 && [h("p", `Posts on “${topic}” were missed:`), gapList({ gaps, gap_count })];
  return card(
    "Caveats",
    null,
    h("p", CAVEAT, " Only collected posts are counted, as they were when this was made. Long lists are cut short."),
    h("p", "What is marked “Your” or “labelled” was added by the people who sent this, and not found by credstream."),
    loaded(ask(["topics"]), (topics) => topics.map(gaps)),
    h("dl.meanings", [...terms].map(meaning)),
  );
}

/** A label such as "3 denials" or "Asks" is about one row, so the term's own name stands in for it. */
function meaningLabel(name, label) {
  const text = [label].flat().join("");
  return /\d/.test(text) || name === "stance" ? name.replaceAll("_", " ") : text;
}

function sources({ credstream, time, models, weights, topics, inputs }, subject, scope) {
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
      subject && entry("Subject", `${capitalised(subject.kind)}: ${subject.id}`),
      entry("Filters", scope || "None"),
      entry("Made", `${moment(time)} UTC, by credstream ${credstream}`),
      entry("Inputs", inputs.length ? [inputs.slice(0, INPUTS).map(input), unlisted] : "None recorded"),
      Object.keys(topics).length > 0 && entry("Topics", Object.entries(topics).map(topic)),
      entry("Models", `${models.version}, ${models.shipped ? "as shipped" : "the store's own"}`),
      entry("Credibility's weights", pairs(weights)),
    ),
  );
}
