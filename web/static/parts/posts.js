// Posts, one by one and as a list.

import { address, go, here, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { counted, moment, probability } from "../lib/format.js";
import { LOW_TRUST } from "../server-constants.js";
import { accountLink, card, loaded, note, onNetwork, outsideLink } from "./basics.js";
import { labelTag } from "./labels.js";
import { chooser, download, items, pageButton, searchField } from "./lists.js";
import { term } from "./glossary.js";

export const STANCES = { support: "Supports", deny: "Denies", query: "Asks", comment: "Comments" };

const PAGE = 20;
const FILTERS = {
  "": "All posts",
  "is_retweet=0": "Without retweets",
  "retweet_count>=10": "10 retweets or more",
  "checkworthy>=0.5": "Worth checking",
  [`text_trust<${LOW_TRUST}`]: "Low text trust",
  "stance=deny": "Denying replies",
  "stance=query": "Asking replies",
  "label=trusted": "Labelled trusted",
  "label=untrusted": "Labelled untrusted",
};
// A link in a text, without the punctuation after it. A link that was cut short with "…" does not match.
const WEB_ADDRESS = /(https?:\/\/(?![!-~]*…)[!#-;=?-~]*[\w/#=-])/;

export const postAddress = (post) => address(["post", post.post_id]);

export function postText({ text }) {
  if (text == null) return note("The original is deleted or not stored.");
  const parts = text.split(WEB_ADDRESS).map((part, place) => (place % 2 ? outsideLink(part, part) : part));
  return h("p.text", { dir: "auto" }, parts);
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
    h("a.note.when", { href: postAddress(post) }, moment(post.created_at)),
  );
}

/** A click handler for a row. It opens `href`, unless the click used a control or selected text. */
export function openOnClick(href) {
  return (event) => {
    if (!event.target.closest("a, button, input") && event.detail < 2 && getSelection().isCollapsed) go(href);
  };
}

export function postItem(post, { original, depth = 0, below } = {}) {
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
      trust != null &&
        h(
          trust < LOW_TRUST ? "span.low" : "span",
          term("text_trust", "Text trust"),
          ` ${probability(trust)}`,
        ),
      onNetwork(post),
    ),
    below,
  );
}

export const postItems = (posts, none) => items(posts, postItem, none);

/** The posts that pass `filter`, newest first, with controls to narrow them further. */
export function postList(title, filter, limit = PAGE) {
  const { search, where, cursor } = here().query;
  const query = { search, where, ...filter };
  const at = (place) => withQuery({ cursor: place }, { keepPaging: true });
  const draw = ({ posts, originals, next_cursor }) => {
    const originalOf = (post) => originals.find((each) => each.post_id === post.retweet_of);
    const none = next_cursor
      ? "None of the posts looked at so far matches. Older ones may."
      : "No post matches.";
    return [
      items(posts, (post) => postItem(post, { original: originalOf(post) }), none),
      (cursor || next_cursor) &&
        h(
          ".pager",
          pageButton("Newest", cursor && at(null)),
          pageButton("Older posts", next_cursor && at(next_cursor)),
        ),
    ];
  };
  return card(
    title,
    [
      !filter.search && searchField("Search texts"),
      chooser("Filter", "where", FILTERS),
      download("posts", ["posts"], query),
    ],
    loaded(ask(["posts"], { ...query, cursor, limit }), draw),
  );
}
