// The first page: every topic at a glance, and the stories worth checking on any of them.

import { address } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { DAY, SECOND, counted, date, millis, moment, networkName } from "../lib/format.js";
import { server } from "../lib/server-state.js";
import { empty, loaded } from "../parts/basics.js";
import { column } from "../parts/charts.js";
import { storyList } from "../parts/stories.js";

export function homePage() {
  const draw = (topics) =>
    topics.length
      ? [h("h1", "Topics"), h(".topics", topics.map(topicCard)), storyList({}, "checkworthy")]
      : nothingYet();
  return { title: "Topics", body: loaded(ask(["topics"]), draw), report: {} };
}

function topicCard({ network, topic, posts, accounts, gaps }) {
  const missed = gaps.filter((gap) => !gap.filled).length;
  const activity = ask(["topics", topic, "activity"], { network }).data;
  return h(
    "a.card.topic",
    { key: `${network}/${topic}`, href: address(["topic", network, topic]) },
    h("header", h("h2", topic), h("span.note", `on ${networkName(network)}`)),
    h(
      ".note",
      `${counted(posts, "post")} · ${counted(accounts, "account")}`,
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
