// Groups as a list.

import { here, subjectAddress } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { count, counted, date, listed } from "../lib/format.js";
import { ownTags } from "./annotations.js";
import { card } from "./basics.js";
import { GROUPS, loadedInPlace } from "./held.js";
import { chooser, download, items, paging } from "./lists.js";
import { openOnClick } from "./posts.js";
import { term } from "./glossary.js";

export const KINDS = {
  retweet: "Same retweet",
  text: "Same text",
  link: "Same link",
  hashtag: "Same hashtag",
  reply: "Reply to the same post",
};
export const NO_GROUP = "No accounts were found to act together.";

const PAGE = 10;
const ORDERS = {
  accounts: "Largest",
  strength: "Strongest evidence",
  followers: "Most followers",
  retweets: "Most retweeted",
  shared_acts: "Most shared acts",
  last_at: "Last active",
  first_at: "Newest",
};

export const activePeriod = ({ first_at, last_at }) =>
  [...new Set([first_at, last_at].map(date))].join(" – ");

export function groupItem(group) {
  const href = subjectAddress("group", group.group_id);
  const unnamed = group.accounts - group.named.length;
  const others = unnamed ? [`${count(unnamed)} more`] : [];
  return h(
    "li.item.story",
    { key: group.group_id, onclick: openOnClick(href) },
    h(".size", h(".value", count(group.accounts)), h(".note", "accounts")),
    h("a.text", { href }, `${listed([...group.named, ...others])} ${group.summary}`),
    h(
      ".facts",
      ownTags(group),
      h("span", term("shared_acts", counted(group.shared_acts, "shared act"))),
      h("span", `${group.confidence} evidence`),
      group.followers !== null && h("span", `${counted(group.followers, "follower")} in all`),
      h("span", activePeriod(group)),
    ),
  );
}

export function groupList(filter) {
  const { by = "accounts" } = here().query;
  const [query, pages] = [{ by, ...filter }, paging(PAGE)];
  return card(
    term("group", "Groups"),
    [chooser("Order", "by", ORDERS, by), download("groups", ["groups"], query)],
    loadedInPlace(ask(["groups"], { ...query, ...pages.query }), GROUPS, (groups, { total }) => [
      items(groups, groupItem, NO_GROUP),
      pages.pager(total),
    ]),
  );
}
