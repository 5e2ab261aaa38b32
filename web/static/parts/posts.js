// Posts, one by one and as a list.

import { go, here, subjectAddress, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { count, counted, date, exactClock, probability } from "../lib/format.js";
import { LOW_TRUST } from "../server-constants.js";
import { accountLink, card, note, onNetwork, outsideLink, writing } from "./basics.js";
import { POSTS, loadedInPlace } from "./held.js";
import { labelNote, labelTag } from "./labels.js";
import { chooser, download, items, pageButton, searchField } from "./lists.js";
import { filterChip } from "./range.js";
import { WORTH_CHECKING, term } from "./glossary.js";

export const STANCES = { support: "Supports", deny: "Denies", query: "Asks", comment: "Comments" };

const PAGE = 20;
const DOUBTFUL = `text_trust<${LOW_TRUST}`;
/** By the parameter `order`: its label, and what to ask the server for. */
const ORDERS = {
  "": ["Newest first", {}],
  oldest: ["Oldest first", { ascending: true }],
  retweets: ["Most retweeted", { by: "retweet_count" }],
  likes: ["Most liked", { by: "like_count" }],
  trust: ["Lowest text trust", { by: "text_trust", ascending: true }],
  claims: ["Most worth checking", { by: "checkworthy" }],
};
const FILTERS = {
  "is_retweet=0": "Without retweets",
  "retweet_count>=10": "10 retweets or more",
  [`checkworthy>=${WORTH_CHECKING}`]: "Worth checking",
  [DOUBTFUL]: "Low text trust",
  "stance=deny": "Denying replies",
  "stance=query": "Asking replies",
  "label=trusted": "Labelled trusted",
  "label=untrusted": "Labelled untrusted",
};

export const postAddress = (post) => subjectAddress("post", post.post_id);

export function postText({ text }) {
  if (text == null) return note("The original is deleted or not stored.");
  return writing("p.text", {}, text, outsideLink);
}

/** A post's author and time. If a retweet's `original` is not stored, its first mention names that author. */
export function byline(post, original) {
  const [mention] = post.mentions;
  const author = original
    ? accountLink(original)
    : mention && accountLink({ account_id: mention, handle: mention });
  return h(
    ".byline",
    accountLink(post),
    post.is_retweet && h("span.retweeted", h("span.note", "retweeted "), author),
    h("a.note.when", { href: postAddress(post) }, `${date(post.created_at)}, ${exactClock(post.created_at)}`),
  );
}

/** A click handler for a row. It opens `href`, unless the click used a control or selected text. */
export function openOnClick(href) {
  return (event) => {
    if (!event.target.closest("a, button, input") && event.detail < 2 && getSelection().isCollapsed) go(href);
  };
}

/** `folded` is how many of its retweets a list shows as this one row. */
export function postItem(post, { original, folded, depth = 0, below } = {}) {
  const { text_trust: trust, stance } = post;
  const retweets = (original ?? post).retweet_count;
  return h(
    depth ? "li.item.post.nested" : "li.item.post",
    { key: post.post_id, "--depth": depth, onclick: openOnClick(postAddress(post)) },
    byline(post, original),
    postText(post),
    h(
      ".facts",
      stance && stance !== "comment" && h(`span.tag.${stance}`, term("stance", STANCES[stance])),
      labelTag(post),
      retweets > 0 && h("span", counted(retweets, "retweet")),
      folded > (post.is_retweet ? 1 : 0) && h("span", `${counted(folded, "stored retweet")} here`),
      trust != null &&
        h(
          trust < LOW_TRUST ? "span.low" : "span",
          term("text_trust", "Text trust"),
          ` ${probability(trust)}`,
        ),
      onNetwork(post),
    ),
    labelNote(post),
    below,
  );
}

export const postItems = (posts, none) => items(posts, postItem, none);

function pageItems(posts, { originals, folded }, none) {
  const originalOf = (post) => originals.find((each) => each.post_id === post.retweet_of);
  return items(posts, (post) => postItem(post, { original: originalOf(post), folded: folded[post.post_id] }), none);
}

/** The posts that pass `filter`, each once, with controls to sort them and to narrow them further. */
export function postList(title, filter, limit = PAGE) {
  const { q, search, where, order = "", cursor, post_offset } = here().query;
  const conditions = where ? where.split(",") : [];
  const [, sorting] = Object.hasOwn(ORDERS, order) ? ORDERS[order] : ORDERS[""];
  const query = { search, where: conditions, ...sorting, ...filter };
  const orders = Object.fromEntries(Object.entries(ORDERS).map(([name, [label]]) => [name, label]));
  const offset = Math.max(parseInt(post_offset) || 0, 0) || null;
  return card(
    title,
    [
      !q && searchField("Search texts"),
      chooser("Order of posts", "order", orders),
      conditionChooser(conditions),
      download("posts", ["posts"], query),
    ],
    conditions.length > 0 && h(".facts", conditions.map((each) => conditionChip(each, conditions))),
    loadedInPlace(ask(["posts"], { ...query, fold: true, cursor, offset, limit }), POSTS, (posts, page) => [
      pageItems(posts, page, "No post matches."),
      postPager(page, limit, !order),
    ]),
  );
}

/** Each choice is added to the conditions so far. */
function conditionChooser(conditions) {
  const added = Object.entries(FILTERS)
    .filter(([condition]) => !conditions.includes(condition))
    .map(([condition, label]) => [[...conditions, condition].join(), label]);
  const now = conditions.join();
  return chooser("Filter", "where", { [now]: "Add a filter", ...Object.fromEntries(added) }, now);
}

function conditionChip(condition, conditions) {
  const label = Object.hasOwn(FILTERS, condition) ? FILTERS[condition] : condition;
  return filterChip(label, { where: conditions.filter((each) => each !== condition).join() });
}

/** Older posts are asked for by a cursor, so that new ones do not shift them while they are read. */
function postPager({ posts, total, offset, next_cursor }, limit, isNewestFirst) {
  const end = offset + posts.length;
  const at = (place) => withQuery({ cursor: null, post_offset: null, ...place }, { keepPaging: true });
  const back = offset > 0 && at({ post_offset: Math.max(offset - limit, 0) || null });
  const on = end < total && at(next_cursor ? { cursor: next_cursor } : { post_offset: end });
  if (!back && !on) return total > 0 && h(".pager", h("span.note", counted(total, "post")));
  return h(
    ".pager",
    h("span.note", posts.length > 0 && `${count(offset + 1)}–${count(end)} of ${count(total)}`),
    pageButton(isNewestFirst ? "Newer posts" : "Previous", back),
    pageButton(isNewestFirst ? "Older posts" : "Next", on),
  );
}

/** The most retweeted posts of low text trust. `more(query)` is the address of the whole list. */
export function doubtfulPosts(filter, more) {
  const [, sorting] = ORDERS.retweets;
  const answer = ask(["posts"], { ...filter, ...sorting, where: DOUBTFUL, fold: true, limit: 3 });
  return card(
    "Most retweeted with low text trust",
    h("a.more", { href: more({ where: DOUBTFUL, order: "retweets" }) }, "All of them"),
    note("A model doubts their wording. It checks no fact, and many such posts are sound."),
    loadedInPlace(answer, POSTS, (posts, page) => pageItems(posts, page, "No post has low text trust.")),
  );
}
