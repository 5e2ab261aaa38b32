// One group: its members drawn, and the shared acts that made it.

import { here } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { count, counted, date, exactClock, moment, networkName } from "../lib/format.js";
import { accountTable, nameColumn } from "../parts/accounts.js";
import { annotationCard } from "../parts/annotations.js";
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
import { activePeriod } from "../parts/groups.js";
import { countColumn, download, items, paging } from "../parts/lists.js";
import { postAddress, postText } from "../parts/posts.js";
import { term } from "../parts/glossary.js";
import { rangeForm } from "../parts/range.js";
import { askInScope } from "../parts/scoped.js";

const [ACTS, MEMBERS, MORE_MEMBERS, COMMONEST] = [8, 15, 200, 8];
const NO_ACT = "They shared no act in this range.";

export function groupPage(id) {
  const pages = paging(ACTS);
  const { answer, ...scoped } = askInScope(["groups", id], pages.query);
  const body = loadedOrNotFound(answer, (group) => groupView(group, pages, scoped));
  return { title: "Group", body, report: { subject: id, ...scoped.filter } };
}

function groupView(group, pages, { filter, chips }) {
  const path = ["groups", group.group_id];
  const drawing = ask([...path, "drawing"], filter);
  const drawn = (draw) =>
    loaded(drawing, (found) => [
      found.acts.length ? draw(found) : note(NO_ACT),
      draw === lanes &&
        found.acts.length < group.total &&
        note(`Of the ${counted(group.total, "act")}, ${count(found.acts.length)} are drawn.`),
      found.members.length < group.accounts &&
        note(`The ${found.members.length} most active members are drawn.`),
    ]);
  const topics = topicTags(group.network, group.topics);
  return [
    heading(
      [term("group", "Group"), ` on ${networkName(group.network)}`],
      `${count(group.accounts)} accounts that act together`,
      [
        h("p.page-only", group.description.join(" ")),
        h(".facts", topics, h("span", activePeriod(group))),
      ],
      [
        stat("Accounts", count(group.accounts)),
        stat(term("shared_acts", "Shared acts"), count(group.shared_acts)),
      ],
    ),
    chips,
    annotationCard(group),
    h(
      ".split",
      card("Who acted when", null, drawn(lanes), rangeForm()),
      card("Who acts with whom", null, drawn(ring)),
    ),
    h(
      ".split",
      card(
        term("shared_acts", "Shared acts"),
        download("shared acts", path, { ...filter, csv: "evidence" }),
        items(group.evidence, (act) => actItem(act, group.network), NO_ACT),
        pages.pager(group.total),
      ),
      h(
        ".side",
        memberList(group, path),
        commonest("Sources that they retweet or repeat", group.sources, sourceName),
        commonest("Sites that they link to", group.sites, ({ name }) => name),
        commonest("Their hashtags", group.hashtags, ({ name }) => `#${name}`),
        commonest("Whom they mention", group.mentions, ({ name }) => `@${name}`),
      ),
    ),
  ];
}

const sourceName = (source) => [accountLink(source), source.is_member && h("span.note", " a member")];

function commonest(title, rows, nameOf) {
  const line = (row) =>
    h(
      "li.byline",
      h("span", nameOf(row)),
      h("span.note.when", `${counted(row.posts, "post")} by ${count(row.accounts)} of them`),
    );
  return rows.length > 0 && card(title, null, h("ul.cited", rows.slice(0, COMMONEST).map(line)));
}

function actItem({ kind, subject, description, accounts, first_at, posts, more_posts, wordings }, network) {
  const otherWording = posts.find((post) => post.wording > 1);
  const extent = more_posts ? `The first ${count(posts.length)} of ${count(accounts)} posts` : counted(accounts, "post");
  const part = (post) =>
    h(
      "li",
      { key: post.post_id },
      h(
        ".byline",
        accountLink(post),
        h(
          "a.note.when",
          { href: postAddress(post) },
          `${date(post.created_at)}, ${exactClock(post.created_at)}`,
        ),
        h("span.note", onNetwork({ ...post, network })),
      ),
      otherWording && postText(post),
    );
  return h(
    "li.item",
    { key: `${kind} ${posts[0].post_id}` },
    h(
      ".byline",
      h(`span.legend.same-${kind}`, h("i"), h("strong", description)),
      h("span.note.when", moment(first_at)),
    ),
    h(".wordings", postText(posts[0]), otherWording && postText(otherWording)),
    h("p.facts", subjectLink(kind, subject)),
    h("details", h("summary.note", extent, otherWording && `, in ${count(wordings)} wordings`), h("ul.cited", posts.map(part))),
  );
}

function subjectLink(kind, subject) {
  if (kind === "link") return outsideLink(subject, subject);
  if (kind === "hashtag") return `#${subject}`;
  const label = { retweet: "The original", reply: "The post that they answer" }[kind];
  return label && subject && h("a.more", { href: postAddress({ post_id: subject }) }, label);
}

function memberList({ members }, path) {
  const { offset, limit, pager } = paging(here().query.more ? MORE_MEMBERS : MEMBERS, "member_offset");
  const columns = [nameColumn(), countColumn("shared_acts", "Shared acts")];
  return card(
    "Members",
    download("members", path, { csv: "members" }),
    accountTable(columns, members.slice(offset, offset + limit)),
    pager(members.length),
  );
}
