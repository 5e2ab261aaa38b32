// One group: its members drawn, and the shared acts that made it.

import { range } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { NETWORKS, count, counted, date, duration, exactClock, millis, moment } from "../lib/format.js";
import { accountTable, nameColumn } from "../parts/accounts.js";
import {
  accountLink,
  card,
  heading,
  loaded,
  loadedOrNotFound,
  note,
  onNetwork,
  outsideLink,
  stat,
  topicTags,
} from "../parts/basics.js";
import { lanes, ring } from "../parts/drawings.js";
import { KINDS, activePeriod, habits } from "../parts/groups.js";
import { countColumn, download, items, paging } from "../parts/lists.js";
import { postAddress, postText } from "../parts/posts.js";
import { term } from "../parts/glossary.js";
import { rangeChip } from "../parts/timeline.js";

const [ACTS, MEMBERS] = [8, 15];
const NO_ACT = "They shared no act in this range.";

export function groupPage(id) {
  const pages = paging(ACTS);
  const answer = ask(["groups", id], { ...range(), ...pages.query });
  return { title: "Group", body: loadedOrNotFound(answer, (group) => groupView(group, pages)) };
}

function groupView(group, pages) {
  const path = ["groups", group.group_id];
  const drawing = ask([...path, "drawing"], range());
  const drawn = (draw) =>
    loaded(drawing, (found) => [
      found.acts.length ? draw(found) : note(NO_ACT),
      found.members.length < group.accounts &&
        note(`The ${found.members.length} most active members are drawn.`),
    ]);
  const topics = topicTags(group.network, group.topics);
  return [
    heading(
      [term("group", "Group"), ` on ${NETWORKS[group.network]}`],
      `${count(group.accounts)} accounts that act together`,
      [
        h("p", `They ${habits(group)}, far more often than chance allows. That alone is no offence.`),
        h(".facts", topics, h("span", activePeriod(group))),
      ],
      [
        stat("Accounts", count(group.accounts)),
        stat(term("shared_acts", "Shared acts"), count(group.shared_acts)),
      ],
    ),
    h(
      ".split",
      card("Who acted when", rangeChip(), drawn(lanes)),
      card("Who acts with whom", null, drawn(ring)),
    ),
    h(
      ".split",
      card(
        term("shared_acts", "Shared acts"),
        download("shared acts", path, { ...range(), csv: "evidence" }),
        items(group.evidence, (act) => actItem(act, group.network), NO_ACT),
        pages.pager(group.total),
      ),
      h(".side", memberList(group, path)),
    ),
  ];
}

function actItem({ kind, subject, accounts, first_at, last_at, posts }, network) {
  const length = millis(last_at) - millis(first_at);
  const part = (post) =>
    h(
      "li.byline",
      { key: post.post_id },
      accountLink(post),
      h(
        "a.note.when",
        { href: postAddress(post) },
        `${date(post.created_at)}, ${exactClock(post.created_at)}`,
      ),
      h("span.note", onNetwork({ ...post, network })),
    );
  return h(
    "li.item",
    { key: `${kind} ${posts[0].post_id}` },
    h(
      ".byline",
      h(`span.legend.same-${kind}`, h("i"), h("strong", KINDS[kind])),
      h("span", `${counted(accounts, "account")} ${length ? `within ${duration(length)}` : "at once"}`),
      h("span.note.when", moment(first_at)),
    ),
    postText(posts[0]),
    h("p.facts", subjectLink(kind, subject)),
    h("details", h("summary.note", counted(posts.length, "post")), h("ul.cited", posts.map(part))),
  );
}

function subjectLink(kind, subject) {
  if (kind === "link") return outsideLink(subject, subject);
  const label = { retweet: "The original", reply: "The post that they answer" }[kind];
  return label && h("a.more", { href: postAddress({ post_id: subject }) }, label);
}

function memberList({ members }, path) {
  const { offset, limit, pager } = paging(MEMBERS, "member_offset");
  const columns = [nameColumn(), countColumn("shared_acts", "Shared acts")];
  return card(
    "Members",
    download("members", path, { csv: "members" }),
    accountTable(columns, members.slice(offset, offset + limit)),
    pager(members.length),
  );
}
