// One post: its thread, its scores and its author.

import { scope, subjectAddress } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { accountName, count, counted, networkName, percent, probability } from "../lib/format.js";
import { scoreEntries } from "../parts/accounts.js";
import { takeOutButton } from "../parts/annotations.js";
import {
  accountLink,
  card,
  entry,
  heading,
  loaded,
  loadedOrNotFound,
  note,
  onNetwork,
  scoreOr,
  stat,
  topicTags,
  writing,
} from "../parts/basics.js";
import { meter } from "../parts/charts.js";
import { labelControl } from "../parts/labels.js";
import { linkColumn, linkTable, ratingColumns } from "../parts/links.js";
import { download, items, paging } from "../parts/lists.js";
import { STANCES, byline, postItem, postItems, postText } from "../parts/posts.js";
import { term } from "../parts/glossary.js";
import { FEW_RETWEETERS } from "../server-constants.js";

const REPLIES = 25;
const MAX_INDENT = 5;

export function postPage(id) {
  const answer = ask(["posts", id], { recent: 0 });
  const title = answer.data ? `Post by ${accountName(answer.data.post)}` : "Post";
  return { title, body: loadedOrNotFound(answer, postView) };
}

function postView(found) {
  const { post, original } = found;
  const source = original ?? post; // A retweet's words, label and thread are those of its original.
  const [path, pages] = [["threads", source.post_id], paging(REPLIES)];
  const thread = ask(path, pages.query);
  const reply = ({ post, depth }) => postItem(post, { depth: Math.min(depth - 1, MAX_INDENT) });
  const replies = loaded(thread, ({ replies, total }) => [
    items(replies, reply, "The store has none."),
    pages.pager(total),
  ]);
  const above = ancestors(source, thread.data ?? thread.former);
  return [
    identity(found, source),
    h(
      ".split",
      h(
        ".side",
        h("section.card", { "aria-label": "The post" }, above, focus(found, source)),
        card("Replies and quotes", download("replies", path), replies),
      ),
      h(".side", scores(post, found), author(found), found.links.length > 0 && links(found)),
    ),
  ];
}

function identity({ post, stored_retweets, stored_replies, stored_quotes }, { retweet_count, like_count }) {
  return heading(
    `On ${networkName(post.network)}`,
    [post.is_retweet ? "Retweet by " : "Post by ", h("bdi", accountName(post))],
    h(".facts", topicTags(post.network, post.topics)),
    [
      retweet_count != null &&
        stat(term("reported", "Retweets"), count(Math.max(retweet_count, stored_retweets))),
      like_count != null && stat(term("reported", "Likes"), count(like_count)),
      stat("Stored replies", count(stored_replies)),
      stat("Stored quotes", count(stored_quotes)),
    ],
  );
}

function ancestors(post, thread) {
  if (!thread) return null;
  const { reply_to_post, quote_of } = thread.ancestors[0] ?? post;
  return [
    (reply_to_post ?? quote_of) && note("The thread begins earlier, with a post that is not shown."),
    thread.ancestors.length > 0 && postItems(thread.ancestors),
  ];
}

function focus({ post, original, quoted }, source) {
  return h(
    ".focus",
    byline(post, original),
    postText(post),
    quoted && post.reply_to_post && h(".quoted", note("It also quotes"), postItems([quoted])),
    h(
      ".facts",
      post.story_id && h("a.more", { href: subjectAddress("story", post.story_id) }, "Its story"),
      original && h("a.more", { href: subjectAddress("post", original.post_id) }, "The original"),
      post.client && h("span", `Sent with ${post.client}`),
      onNetwork(post),
      post.story_id && takeOutButton(post.story_id, post),
    ),
    labelControl("post", source.post_id, source),
  );
}

function scores(post, { scored_retweeters, inauthentic_retweeters }) {
  const chance = (name, label, reason) =>
    entry(
      term(name, label),
      scoreOr(post[name], (value) => [meter(value), probability(value)], reason ?? "not scored"),
    );
  const stanceReason = post.wording_reason ?? "not a reply or a quote";
  return card(
    "Scores",
    null,
    h(
      "dl.scores",
      chance("text_trust", "Text trust", post.text_trust_reason),
      chance("checkworthy", "Check-worthiness", post.wording_reason),
      chance("unconfirmed", "Unconfirmed", post.wording_reason),
      entry(
        term("stance", "Stance"),
        scoreOr(post.stance, (stance) => STANCES[stance], stanceReason),
      ),
      chance("next_mention_verified", "Next mention verified"),
      scored_retweeters >= FEW_RETWEETERS &&
        entry(
          term("inauthentic_retweeters", "Inauthentic retweeters"),
          `${percent(inauthentic_retweeters)} of ${count(scored_retweeters)}`,
        ),
    ),
  );
}

function author({ author: [row] }) {
  if (!row) return null;
  return card(
    accountLink(row, row.topic),
    onNetwork(row),
    row.description && writing("p.text", {}, row.description),
    h("dl.scores", scoreEntries(row, ["followers", "credibility", "authenticity"])),
    note(`${counted(row.posts, "post")} on the topic “${row.topic}”`),
  );
}

function links({ links }) {
  return card("Links", null, linkTable([linkColumn(scope()), ...ratingColumns(links)], links));
}
