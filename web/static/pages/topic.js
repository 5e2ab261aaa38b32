// One topic: its timeline, and below it the stories, accounts, posts, groups and links of the chosen range.

import { here, range, scope, tabAddress } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { count, counted, duration, millis, moment, networkName } from "../lib/format.js";
import { accountList, amplifiedList } from "../parts/accounts.js";
import { card, empty, heading, loaded, note, stat, switcher } from "../parts/basics.js";
import { groupList } from "../parts/groups.js";
import { POSTS, loadedInPlace } from "../parts/held.js";
import { labelControl } from "../parts/labels.js";
import { linkList } from "../parts/links.js";
import { download, items } from "../parts/lists.js";
import { overview } from "../parts/overview.js";
import { postItem, postList } from "../parts/posts.js";
import { filterChip, rangeChip } from "../parts/range.js";
import { term } from "../parts/glossary.js";
import { timelineCard } from "../parts/timeline.js";

const GAPS_SHOWN = 5;
const TERMS_SHOWN = 12;

/** The tabs, by the parameter `show`. Each is drawn from the filter, and the topic's totals and activity. */
const TABS = {
  stories: { label: "Stories", hasSearchField: true, draw: (filter, { activity }) => overview(filter, activity) },
  accounts: { label: "Accounts", draw: accounts },
  posts: { label: "Posts", hasSearchField: true, draw: (filter) => postList("Posts", filter) },
  groups: { label: "Groups", draw: groupList },
  links: { label: "Links", draw: linkList },
  labelling: { label: "Labelling", draw: suggestions },
};

export function topicPage(network, name) {
  const among = (topics) => topics?.find((each) => each.network === network && each.topic === name);
  const draw = (topics) =>
    among(topics)
      ? topicView(among(topics), among)
      : empty("Not found", h("p", "The store has no posts on this topic."));
  return { title: name, body: loaded(ask(["topics"]), draw), report: { ...scope(), search: here().query.search } };
}

function topicView({ network, topic, terms, gaps }, among) {
  const activity = ask(["topics", topic, "activity"], { network, ...range() });
  const inRange = ask(["topics"], range()).data;
  const totals = inRange && (among(inRange) ?? { posts: 0, accounts: 0, gap_count: 0, gaps: [] });
  const shown = Object.hasOwn(TABS, here().query.show) ? here().query.show : "stories";
  const { search } = here().query;
  const tab = ([name, { label }]) => [label, tabAddress(name), name === shown];
  return [
    heading(`Topic on ${networkName(network)}`, topic, termTags(terms), [
      stat("Posts", count(totals?.posts)),
      stat("Accounts", count(totals?.accounts)),
    ]),
    timelineCard("Timeline", rangeChip(), activity, gaps, totals?.gap_count > 0 && gapList(totals)),
    switcher(".tabs", "Lists", Object.entries(TABS).map(tab)),
    search && !TABS[shown].hasSearchField && h(".facts", filterChip(`Posts with “${search}”`, { search: null })),
    h(".panel", { key: shown }, TABS[shown].draw({ ...scope(), search }, { totals, activity })),
  ];
}

/** The parameter `bought` puts the second list first. */
function accounts(filter, { totals }) {
  const classes = filter.search ? null : totals?.classes; // They are counted without the search.
  const lists = [accountList(filter, classes), amplifiedList(filter)];
  return h(".part", here().query.bought ? lists.reverse() : lists);
}

function termTags(terms) {
  const tags = terms.slice(0, TERMS_SHOWN).map((each) => h("span.tag", each));
  return h(".facts", tags, terms.length > TERMS_SHOWN && `and ${terms.length - TERMS_SHOWN} more`);
}

export function gapList({ gaps, gap_count }) {
  const item = (gap) =>
    h(
      "li.facts",
      h(gap.filled ? "span.tag" : "span.tag.deny", term("gap", gap.filled ? "Filled gap" : "Gap")),
      h("span", `${duration(millis(gap.end) - millis(gap.start))} from ${moment(gap.start)}: ${gap.reason}`),
    );
  const more =
    gap_count > GAPS_SHOWN && h("li.note", `and ${counted(gap_count - GAPS_SHOWN, "earlier gap")}`);
  return h("ul.gaps", gaps.slice(0, GAPS_SHOWN).map(item), more);
}

function suggestions(filter) {
  const item = (post) => postItem(post, { below: labelControl("post", post.post_id, post) });
  return card(
    "Posts whose labels would help most",
    download("posts", ["suggestions"], filter),
    note("These claims are typical of what spreads here."),
    loadedInPlace(ask(["suggestions"], filter), POSTS, (posts) => items(posts, item, "None is left.")),
  );
}
