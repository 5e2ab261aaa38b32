// Stories as a list.

import { address, here, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { HOUR, count, counted, moment, probability, span } from "../lib/format.js";
import { accountLink, card, loaded, note, switcher } from "./basics.js";
import { download, items, paging, searchField } from "./lists.js";
import { openOnClick } from "./posts.js";
import { hint, term } from "./glossary.js";

const PAGE = 10;
const ORDERS = { rise: "Rising", posts: "Largest", checkworthy: "Worth checking" };
const NONE = {
  rise: "No story is rising.",
  posts: "No story matches.",
  checkworthy: "No story is worth checking.",
};

export const storyText = ({ text }) => text ?? "A story whose first post is deleted or not stored";

/** The stories that pass `filter`, in the order `usual` until the reader chooses another. */
export function storyList(filter, usual = "posts", limit = PAGE) {
  const { by = usual, search } = here().query;
  const [query, pages] = [{ by, search, ...filter }, paging(limit, "story_offset")];
  const orders = Object.entries(ORDERS).map(([name, label]) => [label, withQuery({ by: name }), name === by]);
  const draw = ({ stories, total }) => [
    items(stories, (story) => storyItem(story, by), NONE[by]),
    pages.pager(total),
  ];
  return card(
    term("story", "Stories"),
    [!filter.search && searchField("Search stories"), download("stories", ["stories"], query)],
    h(
      ".tools",
      switcher(".segments", "Order of the stories", orders),
      by === "rise" && hint("rise", ORDERS.rise),
      by === "checkworthy" && hint("worth_checking", ORDERS.checkworthy),
    ),
    query.search && note("A story is found by any of its posts, and shown by its first."),
    loaded(ask(["stories"], { ...query, ...pages.query }), draw),
  );
}

function storyItem(story, by) {
  const href = address(["story", story.story_id]);
  const { denials, questions, group_ids, rise } = story;
  return h(
    "li.item.story",
    { key: story.story_id, onclick: openOnClick(href) },
    h(".size", h(".value", count(story.posts)), h(".note", "posts")),
    h("a.text", { href, dir: "auto" }, storyText(story)),
    h(
      ".facts",
      by === "rise" &&
        h("span.tag.support", `▲ ${count(rise)} in the last ${span(story.recent_hours * HOUR)}`),
      by === "checkworthy" &&
        h("span.tag", term("checkworthy", "Check-worthiness"), ` ${probability(story.checkworthy)}`),
      story.factcheck_claim && h("span.tag.deny", term("factcheck", "Possible fact check")),
      group_ids.length > 0 && h("span.tag.query", term("group", "A group posts in it")),
      accountLink({ account_id: story.first_account_id, handle: story.first_handle }),
      h("span", moment(story.first_at)),
      h("span", counted(story.accounts, "account")),
      denials > 0 && h("span.low", term("denials", counted(denials, "denial"))),
      questions > 0 && h("span", term("questions", counted(questions, "question"))),
    ),
  );
}
