// One story: how it began and grew, who spread it, and who doubts it.

import { address, changed, here, range } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { NETWORKS, count, counted, listed, moment } from "../lib/format.js";
import { accountTable, nameColumn } from "../parts/accounts.js";
import { card, heading, note, outsideLink, stat, subject } from "../parts/basics.js";
import { linkColumn, linkTable } from "../parts/links.js";
import { download } from "../parts/lists.js";
import { postItems } from "../parts/posts.js";
import { storyText } from "../parts/stories.js";
import { term } from "../parts/terms.js";
import { rangeChip, timeline } from "../parts/timeline.js";

const [SPREADERS, MORE_SPREADERS] = [10, 50];
const POSTS_SHOWN = 4;

export function storyPage(id) {
  const limit = here().query.more ? MORE_SPREADERS : SPREADERS;
  const answer = ask(["stories", id], { ...range(), limit });
  return { title: answer.data?.text?.slice(0, 60) ?? "Story", body: subject(answer, storyView) };
}

function storyView(story) {
  const { denials, questions } = story;
  const filter = { story: story.story_id, ...range() };
  const others = story.top_posts.filter((post) => post.post_id !== story.first_post_id);
  const posts = (title, shown, total, where) =>
    card(
      title,
      [
        h("a.more", { href: address(["posts"], { ...filter, where }) }, `All ${count(total)}`),
        download("posts", ["posts"], { ...filter, where }),
      ],
      shown.length ? postItems(shown.slice(0, POSTS_SHOWN)) : note("They are all retweets."),
    );
  return [
    heading(
      [term("story", "Story"), ` on ${listed(story.networks.map((each) => NETWORKS[each]))}`],
      h("span.claim", { dir: "auto" }, storyText(story)),
      h(".facts", topicLinks(story), h("span", `${moment(story.first_at)} to ${moment(story.last_at)}`)),
      [
        stat("Posts", count(story.posts)),
        stat("Accounts", count(story.accounts)),
        stat(term("stored_retweets", "Retweets"), count(story.retweets)),
        stat(term("denials", "Denials"), count(denials)),
        stat(term("questions", "Questions"), count(questions)),
      ],
    ),
    story.factcheck && factCheck(story.factcheck),
    card("How it grew", rangeChip(), timeline(story.curve)),
    h(
      ".split",
      h(
        ".side",
        story.first_post && card("First post", null, postItems([story.first_post])),
        denials > 0 && posts(term("denials", "Denying replies"), story.denying_posts, denials, "stance=deny"),
        questions > 0 &&
          posts(term("questions", "Asking replies"), story.asking_posts, questions, "stance=query"),
        story.posts > 1 && posts("Its other posts", others, story.posts),
      ),
      h(
        ".side",
        spreaders(story),
        story.group_ids.length > 0 && groups(story),
        story.links.length > 0 && links(story, filter),
      ),
    ),
  ];
}

function topicLinks({ networks, topics }) {
  return topics.map((topic) => h("a.tag", { href: address(["topic", networks[0], topic]) }, topic));
}

function factCheck({ claim, title, verdict, url, publisher }) {
  return h(
    "section.card.factcheck",
    h("h2", term("factcheck", "Possible fact check"), ", to confirm"),
    h("p.text", { dir: "auto" }, `“${claim}”`),
    h(
      ".facts",
      verdict && h("strong", `Rated: ${verdict}`),
      publisher && h("span", `by ${publisher}`),
      outsideLink(url, title ?? (url && "Read it")),
    ),
  );
}

function spreaders({ story_id, spreaders, accounts, retweets }) {
  const counter = (name, label) => ({ label, cell: (row) => count(row[name]) });
  const columns = [
    nameColumn(),
    counter("posts", "Posts"),
    ...(retweets ? [counter("retweets_received", "Retweets")] : []),
    counter("replies_received", "Replies"),
  ];
  const hasMore = !here().query.more && accounts > spreaders.length;
  return card(
    term("spreaders", "Spreaders"),
    download("spreaders", ["stories", story_id], { ...range(), csv: "spreaders" }),
    accountTable(columns, spreaders),
    hasMore && h("a.more", { href: changed({ more: true }) }, "Show more"),
  );
}

function groups({ group_ids }) {
  const link = (id) => h("li", h("a.more", { href: address(["group", id]) }, id));
  return card(
    term("group", "Groups"),
    null,
    note(`Members of ${counted(group_ids.length, "group")} posted in it.`),
    h("ul", group_ids.map(link)),
  );
}

function links({ story_id, links }, filter) {
  const rows = links.map(({ url, posts }) => ({ link: url, posts }));
  return card(
    "Links",
    download("links", ["stories", story_id], { ...range(), csv: "links" }),
    linkTable([linkColumn(filter), { label: "Posts", cell: (row) => count(row.posts) }], rows),
  );
}
