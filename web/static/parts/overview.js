// A topic's first tab: its stories, and beside them the first rows of the other lists.

import { tabAddress } from "../lib/address.js";
import { ask, isAwaited } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { DAY, counted, millis } from "../lib/format.js";
import { SHORTENERS } from "../server-constants.js";
import { COLUMNS, accountTable, changeColumn, nameColumn, whatIsCounted } from "./accounts.js";
import { card, loaded, note } from "./basics.js";
import { NO_GROUP, groupItem } from "./groups.js";
import { GROUPS, loadedInPlace } from "./held.js";
import { NO_LINK, linkColumn, linkTable } from "./links.js";
import { countColumn, items } from "./lists.js";
import { doubtfulPosts } from "./posts.js";
import { storyList } from "./stories.js";
import { term } from "./glossary.js";

const SITES = 6;

const more = (text, tab) => h("a.more", { href: tabAddress(tab) }, text);

export function overview(filter, activity) {
  if (isAwaited(activity) && activity.former === undefined) return null;
  // What rose at the very end of an archive is of no interest.
  const isLive = !filter.until && Date.now() - millis((activity.data ?? activity.former)?.last_at) < DAY;
  const stories = storyList(filter, isLive ? "rise" : "spread");
  const doubtful = doubtfulPosts(filter, (query) => tabAddress("posts", query));
  const others = [mostRetweeted(filter), amplifiedCount(filter), largestGroups(filter), mostShared(filter)];
  return h(".split", h(".side", stories, doubtful), h(".side", others));
}

export function mostRetweeted({ topic, ...filter }, title = "Most retweeted") {
  const reach = { ...COLUMNS.retweets_received, label: "Retweets" };
  const answer = ask(["topics", topic, "accounts"], { ...filter, by: reach.by, limit: 8 });
  const draw = (ranking) =>
    ranking.total
      ? [
          whatIsCounted(ranking, filter),
          accountTable([nameColumn(topic), reach, ...changeColumn(ranking)], ranking.accounts),
        ]
      : note("No account posted.");
  return card(title, more("All accounts", "accounts"), loaded(answer, draw));
}

/** It names nobody, since a name needs the evidence beside it. */
function amplifiedCount(filter) {
  const total = ask(["amplified"], { ...filter, limit: 1 }).data?.total;
  const evidence = h("a.more", { href: tabAddress("accounts", { bought: true }) }, "The evidence");
  return total > 0 && card("Retweets that look bought", evidence, h("p", `Those of ${counted(total, "account")}.`));
}

export function largestGroups(filter) {
  const answer = ask(["groups"], { ...filter, limit: 3 });
  const draw = (groups) => items(groups, groupItem, NO_GROUP);
  return card(term("group", "Groups"), more("All groups", "groups"), loadedInPlace(answer, GROUPS, draw));
}

export function mostShared(filter) {
  const answer = ask(["links"], { ...filter, domains: true, limit: SITES + SHORTENERS.length });
  const columns = [{ ...linkColumn(filter), label: "Site" }, countColumn("accounts", "Accounts")];
  const draw = ({ links, total }) => {
    if (!total) return note(NO_LINK);
    const sites = links.filter(({ domain }) => !SHORTENERS.includes(domain));
    return [
      sites.length > 0 && linkTable(columns, sites.slice(0, SITES)),
      sites.length < links.length && note("Shortened links are left out, as they do not say which site they lead to."),
    ];
  };
  return card("Most shared sites", more("All links", "links"), loaded(answer, draw));
}
