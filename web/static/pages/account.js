// One account: a few plain sentences, then its history, and last the equations.

import { accountAddress, address, range, subjectAddress } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { accountName, count, date, networkName, probability } from "../lib/format.js";
import { COLUMNS, accountTable, nameColumn, scoreEntries } from "../parts/accounts.js";
import {
  card,
  entry,
  heading,
  loaded,
  loadedOrNotFound,
  note,
  onNetwork,
  scoreOr,
  stat,
  switcher,
  writing,
} from "../parts/basics.js";
import { equations } from "../parts/equations.js";
import { labelControl, labelNote, labelTag } from "../parts/labels.js";
import { countColumn, download, items, paging } from "../parts/lists.js";
import { postList } from "../parts/posts.js";
import { rangeChip } from "../parts/range.js";
import { term } from "../parts/glossary.js";
import { timelineCard } from "../parts/timeline.js";

const [POSTS, AMPLIFIERS] = [10, 10];
const WORTH_A_CHART = 3; // posts

export function accountPage(account, topic = null) {
  const profile = ask(["accounts", account, "profile"]);
  const search = h("a.button", { href: address(["search"], { q: account }) }, "Search for it");
  const title = profile.data ? accountName(profile.data) : account;
  const body = loadedOrNotFound(profile, (found) => accountView(found, topic), search);
  return { title, body, report: { subject: account, topic, ...range() } };
}

function accountView(profile, topic) {
  const path = ["accounts", profile.account_id];
  const explained = ask(path, { recent: 0 });
  const standingIn = (found) => found.topics.find((each) => each.topic === topic) ?? found.topics[0];
  const standing = explained.data && standingIn(explained.data);
  const summary = loaded(explained, (found) => inShort(found, standingIn(found)));
  return [
    identity(profile),
    rangeChip() && h(".facts.page-only", h("span", "Its history, posts and amplifiers are those of"), rangeChip()),
    h(
      ".split",
      card(
        "In short",
        explained.data && topicTabs(explained.data, standing),
        summary,
        labelControl("account", profile.account_id, profile),
      ),
      card(
        "Scores",
        null,
        loaded(explained, (found) => scores(found, standingIn(found))),
      ),
    ),
    explained.data?.stories.length > 0 &&
      card("Stories that it spread", null, items(explained.data.stories, storyItem)),
    profile.posts >= WORTH_A_CHART && timelineCard("History", null, ask([...path, "activity"], range())),
    h(
      ".split",
      postList("Posts", { account: profile.account_id, ...range() }, POSTS),
      h(".side", amplifiers(path)),
    ),
    standing?.credibility != null && equations(standing),
  ];
}

function identity(profile) {
  const { name, network, verified, description, created_at } = profile;
  return heading(
    `${verified ? "Verified account" : "Account"} on ${networkName(network)}`,
    h("bdi", name || accountName(profile)),
    [
      description && writing("p.text", {}, description),
      h(
        ".facts",
        name && h("bdi", accountName(profile)),
        created_at && h("span", `Joined ${date(created_at)}`),
        onNetwork(profile),
        labelTag(profile),
      ),
      labelNote(profile),
    ],
    [stat("Followers", count(profile.followers)), stat("Stored posts", count(profile.posts))],
  );
}

function topicTabs({ account_id, topics }, shown) {
  const tab = (each) => [each.topic, accountAddress(account_id, each.topic), each === shown];
  return topics.length > 1 && switcher(".segments", "The account's topics", topics.map(tab));
}

/** The server words the findings, so that the page and the terminal say the same. */
function inShort({ summary, group_id, authenticity_reasons }, standing) {
  const more = {
    automation: authenticity_reasons.length > 0 && h("span.note", authenticity_reasons.join(" ")),
    group: [" ", h("a.page-only", { href: subjectAddress("group", group_id) }, "See the evidence")],
    standing: standing.credibility_class >= 3 && h("span.note", standing.cautions.join(" ")),
  };
  const shown = summary.filter(({ topic }) => topic == null || topic === standing.topic);
  return h(
    "ul.sentences",
    shown.map(({ about, text }) => h("li", { key: about }, text, more[about])),
  );
}

function storyItem({ story_id, text, part }) {
  const href = subjectAddress("story", story_id);
  const headline = writing("a.text", { href }, text ?? "(no text is left)");
  return h("li.item", { key: story_id }, headline, note(part));
}

function scores(found, standing) {
  const fields = ["credibility", "predicted_class", "authenticity", "retweets_received", "link_rating"];
  return h(
    "dl.scores",
    scoreEntries({ ...found, ...standing }, fields),
    entry(
      [term("text_trust", "Text trust"), " of recent posts"],
      scoreOr(found.recent_text_trust, probability, "no scored text"),
    ),
  );
}

function amplifiers(accountPath) {
  const [path, pages] = [[...accountPath, "amplifiers"], paging(AMPLIFIERS)];
  const columns = [nameColumn(), countColumn("retweets", "Retweets"), COLUMNS.authenticity];
  return card(
    term("amplifiers", "Amplifiers"),
    download("amplifiers", path, range()),
    loaded(ask(path, { ...range(), ...pages.query }), ({ amplifiers, total }) => [
      total ? accountTable(columns, amplifiers) : note("The store has no retweet of its posts."),
      pages.pager(total),
    ]),
  );
}
