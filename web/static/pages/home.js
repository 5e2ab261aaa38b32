// The first page: every topic at a glance, what is new since the last visit, and the stories worth checking.

import { address } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { DAY, SECOND, counted, date, iso, millis, moment, networkName } from "../lib/format.js";
import { server } from "../lib/server-state.js";
import { lastVisit } from "../lib/visits.js";
import { card, empty, loaded, note } from "../parts/basics.js";
import { column } from "../parts/charts.js";
import { groupItem } from "../parts/groups.js";
import { GROUPS, STORIES, loadedInPlace } from "../parts/held.js";
import { items } from "../parts/lists.js";
import { storyItem, storyList } from "../parts/stories.js";

const [NEW_STORIES, NEW_GROUPS] = [5, 3];

export function homePage() {
  const draw = (topics) => (topics.length ? homeView(topics) : nothingYet());
  return { title: "Topics", body: loaded(ask(["topics"]), draw), report: {} };
}

function homeView(overviews) {
  const topics = overviews.map((each) => ({
    ...each,
    key: `${each.network}/${each.topic}`,
    activity: ask(["topics", each.topic, "activity"], { network: each.network }).data,
  }));
  const isWhole = server.isKnown && topics.every(({ activity }) => activity !== undefined);
  const last = isWhole && lastVisit(server.store, seenOf(topics));
  const added = ({ key, posts }) => (last ? Math.max(posts - (last.posts[key] ?? 0), 0) : 0);
  return [
    h("h1", "Topics"),
    h(".topics", topics.map((each) => topicCard(each, added(each)))),
    last && news(last, topics.some(added)),
    storyList({}, "checkworthy"),
  ];
}

/** "New" goes by the time of the newest post, and not the clock's, so that it also suits an archive that grows. */
function seenOf(topics) {
  const newest = Math.max(0, ...topics.map(({ activity }) => millis(activity?.last_at ?? 0)));
  return { upTo: Math.min(newest + 1, Date.now()), posts: Object.fromEntries(topics.map(({ key, posts }) => [key, posts])) };
}

function news({ at, upTo }, hasGrown) {
  if (!hasGrown) return note(`No new posts since your last visit, on ${moment(at)}.`);
  const since = iso(upTo);
  const story = (row) => storyItem(row, "spread", h("span.tag.support", millis(row.first_at) >= upTo ? "New" : "Has grown"));
  const stories = (rows) => items(rows, story, "No story has grown.");
  const groups = ask(["groups"], { since, limit: NEW_GROUPS });
  return card(
    `Since your last visit, on ${moment(at)}`,
    h("a.more", { href: address(["posts"], { since }) }, "The new posts"),
    note(`The stories that have spread most, counting only the posts made after ${moment(since)}.`),
    loadedInPlace(ask(["stories"], { since, limit: NEW_STORIES }), STORIES, stories),
    groups.data?.total > 0 && [
      note(`${counted(groups.data.total, "group has", "groups have")} acted together since then.`),
      loadedInPlace(groups, GROUPS, (rows) => items(rows, groupItem)),
    ],
  );
}

function topicCard({ key, network, topic, posts, accounts, gaps, activity }, added) {
  const missed = gaps.filter((gap) => !gap.filled).length;
  return h(
    "a.card.topic",
    { key, href: address(["topic", network, topic]) },
    h("header", h("h2", topic), h("span.note", `on ${networkName(network)}`)),
    h(
      ".note",
      `${counted(posts, "post")} · ${counted(accounts, "account")}`,
      added > 0 && h("strong.above", ` · ${counted(added, "new post")}`),
      missed > 0 && h("span.low", ` · ${counted(missed, "gap")} in collection`),
    ),
    h(".sparkline", activity && sparkline(activity)),
  );
}

function sparkline({ start, step_seconds, posts }) {
  const length = SECOND * step_seconds * posts.length;
  const [top, write] = [Math.max(...posts), length < 2 * DAY ? moment : date];
  return [
    h(
      ".columns",
      posts.map((n) => column("i", n, top)),
    ),
    h(".ends.note", h("span", write(start)), h("span", write(millis(start) + length))),
  ];
}

function nothingYet() {
  const commands = ["replay ARCHIVE", "run --source bluesky --topic NAME=TERM,TERM --port 8301"];
  return empty(
    "No posts yet",
    h(
      "p",
      "This page fills by itself as soon as the store has some. Replay an archive, or follow a network:",
    ),
    commands.map((command) => h("pre", `credstream ${command} --store ${server.store}`)),
  );
}
