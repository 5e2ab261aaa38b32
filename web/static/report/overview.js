// The report without a subject: an overview of the posts that pass the filters.

import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { count, millis, networkName } from "../lib/format.js";
import { amplifiedList } from "../parts/accounts.js";
import { card, heading, note, stat } from "../parts/basics.js";
import { term } from "../parts/glossary.js";
import { items } from "../parts/lists.js";
import { largestGroups, mostRetweeted, mostShared } from "../parts/overview.js";
import { postItem, postItems } from "../parts/posts.js";
import { storyList } from "../parts/stories.js";
import { timeline } from "../parts/timeline.js";
import { overviewFinding } from "./findings.js";

const [TOP_POSTS, EARLIEST_POSTS, CORRECTIONS] = [8, 5, 5];
/** More posts are asked for than are shown, since those of hidden stories are passed over. */
const ASKED_POSTS = 50;
const LONGEST_TRACE = 2000;

export function overviewPage(title, { filters, hidden }, range) {
  const isChosen = (each) => ["topic", "network"].every((name) => filters[name]?.includes(each[name]) ?? true);
  const topics = (ask(["topics"]).data ?? [])
    .filter(isChosen)
    .map((each) => ({ ...each, activity: ask(["topics", each.topic, "activity"], { network: each.network }).data }))
    .filter(({ activity }) => activity);
  const posts = ask(["posts"], { limit: 1 }).data?.total;
  const top = (stats) => heading("Overview", h("bdi.claim", title), null, stats);
  if (!topics.length || !posts) return { title, body: [top(), note("No stored post passes these filters.")] };

  const isShown = (post) => !hidden.includes(post.story_id);
  const traced = (filters.search ?? filters.link)?.[0];
  const retweeted = firstPosts({ by: "retweet_count" }, TOP_POSTS, isShown);
  const earliest = traced && firstPosts({ ascending: true }, EARLIEST_POSTS, isShown);
  const [stories, groups] = [ask(["stories"], { limit: 1 }).data, ask(["groups"], { limit: 1 }).data];
  const activities = topics.map(({ activity }) => activity);
  const span = {
    first_at: Math.min(...activities.map(({ first_at }) => millis(first_at))),
    last_at: Math.max(...activities.map(({ last_at }) => millis(last_at))),
  };
  // A store without topics has only "all", which would mean nothing to the reader.
  const where = ({ topic, network }) => `${topic === "all" ? "" : `about “${topic}” `}on ${networkName(network)}`;
  const body = [
    top([stat("Posts", count(posts)), stat("Stories", count(stories?.total)), stat("Groups", count(groups?.total))]),
    stories && groups && overviewFinding({ posts, span, activities, stories, groups, top: retweeted[0]?.post }),
    topics.map((each) => card(`These posts over time, ${where(each)}`, null, timeline(each.activity, each.gaps))),
    storyList({}),
    traced && [postsCard("Earliest posts", earliest), corrections(traced, isShown)],
    postsCard("Most retweeted posts", retweeted),
    topics.map((each) =>
      mostRetweeted({ topic: each.topic, network: each.network, ...range }, `Most retweeted accounts ${where(each)}`),
    ),
    amplifiedList({}),
    groups?.total > 0 && largestGroups({}),
    mostShared({}),
  ];
  return { title, body };
}

/** The first posts in an order, as `{ post, original, folded }`. A post's retweets are folded into it. */
function firstPosts(order, limit, isShown) {
  const { posts = [], originals, folded } = ask(["posts"], { ...order, fold: true, limit: ASKED_POSTS }).data ?? {};
  const row = (post) => {
    const original = originals.find((each) => each.post_id === post.retweet_of);
    return { post, original, folded: folded[post.post_id] };
  };
  return posts.filter(isShown).slice(0, limit).map(row);
}

function postsCard(title, rows) {
  return rows.length > 0 && card(title, null, items(rows, (row) => postItem(row.post, row)));
}

function corrections(text, isShown) {
  if (text.length > LONGEST_TRACE) return null;
  const posts = ask(["trace"], { text, limit: CORRECTIONS }).data?.corrections.filter(isShown) ?? [];
  return posts.length > 0 && card(term("corrections", "Possible corrections"), null, postItems(posts));
}
