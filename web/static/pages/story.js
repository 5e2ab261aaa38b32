// One story: how it began and grew, who spread it, and who doubts it.

import { address, here, range, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { NETWORKS, count, listed, moment } from "../lib/format.js";
import { accountTable, nameColumn } from "../parts/accounts.js";
import { card, heading, loadedOrNotFound, note, outsideLink, stat, topicTags } from "../parts/basics.js";
import { groupItem } from "../parts/groups.js";
import { linkColumn, linkTable } from "../parts/links.js";
import { countColumn, download, items } from "../parts/lists.js";
import { postItems } from "../parts/posts.js";
import { storyText } from "../parts/stories.js";
import { term } from "../parts/glossary.js";
import { rangeChip, timeline } from "../parts/timeline.js";

const [SPREADERS, MORE_SPREADERS] = [10, 50];
const [POSTS_SHOWN, GROUPS_SHOWN] = [4, 5];

export function storyPage(id) {
  const limit = here().query.more ? MORE_SPREADERS : SPREADERS;
  const answer = ask(["stories", id], { ...range(), limit });
  return { title: answer.data?.text?.slice(0, 60) ?? "Story", body: loadedOrNotFound(answer, storyView) };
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
      postItems(shown.slice(0, POSTS_SHOWN), "They are all retweets."),
    );
  return [
    heading(
      [term("story", "Story"), ` on ${listed(story.networks.map((each) => NETWORKS[each]))}`],
      h("span.claim", { dir: "auto" }, storyText(story)),
      h(
        ".facts",
        topicTags(story.networks[0], story.topics),
        h("span", `${moment(story.first_at)} to ${moment(story.last_at)}`),
      ),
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
  const columns = [
    nameColumn(),
    countColumn("posts", "Posts"),
    ...(retweets ? [countColumn("retweets_received", "Retweets")] : []),
    countColumn("replies_received", "Replies"),
  ];
  const hasMore = !here().query.more && accounts > spreaders.length;
  return card(
    term("spreaders", "Spreaders"),
    download("spreaders", ["stories", story_id], { ...range(), csv: "spreaders" }),
    accountTable(columns, spreaders),
    hasMore && h("a.more", { href: withQuery({ more: true }) }, "Show more"),
  );
}

function groups({ group_ids }) {
  const known = group_ids
    .slice(0, GROUPS_SHOWN)
    .flatMap((id) => ask(["groups", id], { limit: 0 }).data ?? []);
  return card(
    term("group", "Groups that post in it"),
    null,
    items(known, groupItem, "Loading…"),
    group_ids.length > GROUPS_SHOWN && note(`and ${count(group_ids.length - GROUPS_SHOWN)} more`),
  );
}

function links({ story_id, links }, filter) {
  const rows = links.map(({ url, posts }) => ({ link: url, posts }));
  return card(
    "Links",
    download("links", ["stories", story_id], { ...range(), csv: "links" }),
    linkTable([linkColumn(filter), countColumn("posts", "Posts")], rows),
  );
}
