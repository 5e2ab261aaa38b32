// One post: its thread, its scores and its author.

import { address } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { NETWORKS, accountName, count, counted, percent, probability } from "../lib/format.js";
import { COLUMNS } from "../parts/accounts.js";
import {
  accountLink,
  card,
  entry,
  heading,
  loaded,
  note,
  onNetwork,
  scoreOr,
  stat,
  subject,
} from "../parts/basics.js";
import { meter } from "../parts/charts.js";
import { labelControl } from "../parts/labels.js";
import { linkColumn, linkTable, ratingColumns } from "../parts/links.js";
import { download, paging } from "../parts/lists.js";
import { STANCES, byline, postItem, postItems, postText } from "../parts/posts.js";
import { term } from "../parts/terms.js";

const REPLIES = 25;
const MAX_INDENT = 5;

export function postPage(id) {
  const answer = ask(["posts", id], { recent: 0 });
  const title = answer.data ? `Post by ${accountName(answer.data.post)}` : "Post";
  return { title, body: subject(answer, postView) };
}

function postView(found) {
  const { post, original, quoted } = found;
  const said = original ?? post; // A retweet's words, label and thread are those of its original.
  const [path, pages] = [["threads", said.post_id], paging(REPLIES)];
  const thread = ask(path, pages.query);
  const ancestors = (thread.data ?? thread.former)?.ancestors ?? [];
  const first = ancestors[0] ?? said;
  const replies = ({ replies, total }) => [
    total
      ? h(
          "ul.items",
          replies.map(({ post, depth }) => postItem(post, { depth: Math.min(depth - 1, MAX_INDENT) })),
        )
      : note("The store has none."),
    pages.pager(total),
  ];
  return [
    heading(
      `On ${NETWORKS[post.network]}`,
      [post.is_retweet ? "Retweet by " : "Post by ", h("bdi", accountName(post))],
      h(
        ".facts",
        post.topics.map((topic) => h("a.tag", { href: address(["topic", post.network, topic]) }, topic)),
      ),
      [
        said.retweet_count != null &&
          stat(term("reported", "Retweets"), count(Math.max(said.retweet_count, found.stored_retweets))),
        said.like_count != null && stat(term("reported", "Likes"), count(said.like_count)),
        stat("Stored replies", count(found.stored_replies)),
        stat("Stored quotes", count(found.stored_quotes)),
      ],
    ),
    h(
      ".split",
      h(
        ".side",
        h(
          "section.card",
          { "aria-label": "The post" },
          thread.data &&
            (first.reply_to_post ?? first.quote_of) &&
            note("The thread begins earlier, with a post that is not shown."),
          ancestors.length > 0 && postItems(ancestors),
          h(
            ".focus",
            byline(post, original),
            postText(post),
            quoted && post.reply_to_post && h(".quoted", note("It also quotes"), postItems([quoted])),
            h(
              ".facts",
              post.story_id && h("a.more", { href: address(["story", post.story_id]) }, "Its story"),
              original && h("a.more", { href: address(["post", original.post_id]) }, "The original"),
              post.client && h("span", `Sent with ${post.client}`),
              onNetwork(post),
            ),
            labelControl("post", said.post_id, said),
          ),
        ),
        card("Replies and quotes", download("replies", path), loaded(thread, replies)),
      ),
      h(".side", scores(post, found), author(found), found.links.length > 0 && links(found)),
    ),
  ];
}

function scores(post, { retweeters, inauthentic_retweeters }) {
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
      chance("checkworthy", "Worth checking", post.wording_reason),
      chance("unconfirmed", "Unconfirmed", post.wording_reason),
      entry(
        term("stance", "Stance"),
        scoreOr(post.stance, (stance) => STANCES[stance], stanceReason),
      ),
      chance("next_mention_verified", "Next mention verified"),
      inauthentic_retweeters != null &&
        entry(
          term("inauthentic_retweeters", "Inauthentic retweeters"),
          `${percent(inauthentic_retweeters)} of ${count(retweeters)}`,
        ),
    ),
  );
}

function author({ author: [row] }) {
  if (!row) return null;
  const field = ({ term: name, label, cell }) => entry(name ? term(name, label) : label, cell(row));
  return card(
    accountLink(row, row.topic),
    onNetwork(row),
    row.description && h("p.text", { dir: "auto" }, row.description),
    h(
      "dl.scores",
      ["followers", "credibility", "authenticity"].map((name) => field(COLUMNS[name])),
    ),
    note(`${counted(row.posts, "post")} on the topic “${row.topic}”`),
  );
}

function links({ links }) {
  return card("Links", null, linkTable([linkColumn(), ...ratingColumns(links)], links));
}
