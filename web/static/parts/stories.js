// Stories as a list.

import { here, subjectAddress, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { HOUR, count, counted, millis, moment, probability, span } from "../lib/format.js";
import { ownTags, ownTitle } from "./annotations.js";
import { accountLink, card, note, switcher, writing } from "./basics.js";
import { STORIES, loadedInPlace } from "./held.js";
import { download, items, paging, searchField } from "./lists.js";
import { openOnClick } from "./posts.js";
import { WORTH_CHECKING, hint, term } from "./glossary.js";

const PAGE = 10;
const ORDERS = { rise: "Rising", spread: "Largest", checkworthy: "Worth checking" };
const PERIODS = [undefined, "10m", "1h", "1d", "1w"];
const CHECKED = "factcheck_similarity";
const NONE = {
  rise: "No story is rising.",
  checkworthy: "No story scores as worth checking.",
  [CHECKED]: "No story resembles an imported fact check.",
};

export const storyText = ({ text }) => text ?? "A story whose text is deleted or not stored";

/** The real author of a story's first post. */
export function firstAuthor({ first_account_id, first_handle, first_account_name }) {
  if (!first_account_id) return h("span", "an unknown account");
  return accountLink({ account_id: first_account_id, handle: first_handle, name: first_account_name });
}

/** The first post has much of the headline's wording, so a story can hold earlier posts that have less. */
export const hasEarlierPosts = ({ curve, first_at }) => curve != null && millis(curve.first_at) < millis(first_at);

/** The stories that pass `filter`, in the order `usual` until the reader chooses another. */
export function storyList(filter, usual = "spread", limit = PAGE) {
  const { by = usual, q, search, period, unlikely } = here().query;
  const where = by === "checkworthy" && !unlikely ? `checkworthy>=${WORTH_CHECKING}` : null;
  const [query, pages] = [{ by, search, period, where, ...filter }, paging(limit, "story_offset")];
  const answer = ask(["stories"], { ...query, ...pages.query });
  const hasChecks = by === CHECKED || answer.data?.stories.some((story) => story.factcheck_claim);
  const offered = { ...ORDERS, ...(hasChecks && { [CHECKED]: "Fact-checked" }) };
  const orders = Object.entries(offered).map(([name, label]) => [label, withQuery({ by: name }), name === by]);
  const periods = PERIODS.map((each) => [each ?? "Auto", withQuery({ period: each }), each === period]);
  const draw = (stories, { total }) => [
    by === "spread" &&
      stories.some((story) => story.reported_retweets > story.retweets) &&
      note("In order of accounts and reported retweets, not of stored posts."),
    items(stories, (story) => storyItem(story, by), NONE[by] ?? "No story matches."),
    pages.pager(total),
    by === "checkworthy" &&
      h("a.more", { href: withQuery({ unlikely: !unlikely }) }, `${unlikely ? "Leave out" : "Also list"} those scored under ${probability(WORTH_CHECKING)}`),
  ];
  return card(
    term("story", "Stories"),
    [!q && searchField("Search stories"), download("stories", ["stories"], query)],
    h(
      ".tools",
      switcher(".segments", "Order of the stories", orders),
      by === "rise" && hint("rise", ORDERS.rise),
      by === "rise" && switcher(".segments", "Period of the rise", periods),
      by === "spread" && hint("spread", ORDERS.spread),
      by === "checkworthy" && hint("worth_checking", ORDERS.checkworthy),
    ),
    query.search && note("Only the posts that have these words are counted."),
    loadedInPlace(answer, STORIES, draw),
  );
}

export function storyItem(story, by = "spread", tag = null) {
  const href = subjectAddress("story", story.story_id);
  const { denials, questions, group_ids, rise } = story;
  return h(
    "li.item.story",
    { key: story.story_id, onclick: openOnClick(href) },
    h(".size", h(".value", count(story.posts)), h(".note", story.posts === 1 ? "post" : "posts")),
    h("a.text", { href }, ownTitle(story), writing("div", {}, storyText(story))),
    h(
      ".facts",
      tag,
      ownTags(story),
      by === "rise" &&
        h("span.tag.support", `▲ ${count(rise)} in the last ${span(story.recent_hours * HOUR)}`),
      by === "checkworthy" &&
        h("span.tag", term("checkworthy", "Check-worthiness"), ` ${probability(story.checkworthy)}`),
      story.factcheck_claim &&
        h(
          "span.tag.deny",
          term("factcheck", "Possible fact check"),
          `, similarity ${story.factcheck_similarity.toFixed(2)}`,
        ),
      story.is_correction && h("span.tag", term("corrections", "Worded as a correction")),
      story.is_stuffed && h("span.tag", "Stuffed with tags"),
      group_ids.length > 0 && h("span.tag.query", term("group", "A group posts in it")),
      // A bare name under the headline would read as its author's.
      h("span", story.first_post_id !== story.headline_post_id && "Earliest similar post: ", firstAuthor(story)),
      h("span", moment(story.first_at)),
      h("span", counted(story.accounts, "account")),
      story.reported_retweets > story.retweets &&
        h("span", term("spread", counted(story.reported_retweets, "reported retweet"))),
      denials > 0 && h("span.low", term("denials", counted(denials, "denial"))),
      questions > 0 && h("span", term("questions", counted(questions, "question"))),
    ),
  );
}
