// One story, or one traced claim: how it began and grew, who spread it, and who corrected it.

import { address, here, subjectAddress, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { count, counted, listed, moment, networkName } from "../lib/format.js";
import { accountTable, nameColumn } from "../parts/accounts.js";
import { annotationCard, isAnnotating, joinButton, ownTitle, takeOutButton } from "../parts/annotations.js";
import { accountLink, card, heading, loadedOrNotFound, note, outsideLink, stat, topicTags, writing } from "../parts/basics.js";
import { groupItem } from "../parts/groups.js";
import { linkColumn, linkTable } from "../parts/links.js";
import { countColumn, download, items } from "../parts/lists.js";
import { postItem, postItems } from "../parts/posts.js";
import { askInScope } from "../parts/scoped.js";
import { firstAuthor, hasEarlierPosts, storyItem, storyText } from "../parts/stories.js";
import { term } from "../parts/glossary.js";
import { timelineCard } from "../parts/timeline.js";

const [SPREADERS, MORE_SPREADERS] = [10, 50];
const [POSTS_SHOWN, GROUPS_SHOWN] = [4, 5];
const FOUND_BY = {
  words: "with these words",
  "most words": "with most of these words",
  link: "with this link",
  story: "in its story",
};

export function storyPage(id) {
  const limit = here().query.more ? MORE_SPREADERS : SPREADERS;
  const { answer, ...scoped } = askInScope(["stories", id], { limit });
  const title = (answer.data?.user_title ?? answer.data?.text)?.slice(0, 60) ?? "Story";
  const body = loadedOrNotFound(answer, (story) => storyView(story, scoped));
  return { title, body, report: { subject: id, ...scoped.filter } };
}

export function tracePage() {
  const text = here().query.q?.trim() ?? "";
  const limit = here().query.more ? MORE_SPREADERS : SPREADERS;
  const { answer, ...scoped } = askInScope(["trace"], { text, limit });
  // No filter finds the posts that have only most of the words.
  const found = { words: { search: text.replaceAll(",", " ") }, link: { link: text } }[answer.data?.found_by];
  const body = loadedOrNotFound(answer, (trace) => traceView(trace, scoped));
  return { title: text, body, report: found && { ...found, ...scoped.filter } };
}

function storyView(story, scoped) {
  const { denials, questions } = story;
  const filter = { story: story.story_id, ...scoped.filter };
  const source = [["stories", story.story_id], scoped.filter];
  const others = story.top_posts.filter((post) => post.post_id !== story.first_post_id);
  const posts = (title, shown, total, where) =>
    card(
      title,
      [
        h("a.more", { href: address(["posts"], { ...filter, where }) }, `All ${count(total)}`),
        download("posts", ["posts"], { ...filter, where }),
      ],
      members(story, shown.slice(0, POSTS_SHOWN), "They are all retweets."),
    );
  const corrected = new Set(story.corrections.map((post) => post.post_id));
  const denying = story.denying_posts.filter((post) => !corrected.has(post.post_id));
  const headline = writing("span.headline", {}, story.text ? `“${story.text}”` : storyText(story));
  const claim = story.user_title ? [ownTitle(story), headline] : writing("div", {}, storyText(story));
  return [
    overview(term("story", "Story"), claim, story, scoped.chips, annotationCard(story)),
    h(
      ".split",
      h(
        ".side",
        story.first_post && firstPost(story),
        corrections(story),
        denials > 0 &&
          denying.length > 0 &&
          card(term("denials", "Denying replies"), null, postItems(denying.slice(0, POSTS_SHOWN))),
        questions > 0 &&
          posts(term("questions", "Asking replies"), story.asking_posts, questions, "stance=query"),
        story.posts > 1 && posts("Its other posts", others, story.posts),
      ),
      h(
        ".side",
        spreaders(story, source),
        story.group_ids.length > 0 && groups(story),
        story.links.length > 0 && links(story, filter, source),
        story.related.length > 0 && card("Related stories", null, items(story.related, (each) => relatedItem(each, story))),
      ),
    ),
  ];
}

function traceView(trace, scoped) {
  const source = [["trace"], { text: trace.query, ...scoped.filter }];
  const found = `${counted(trace.found_posts, "post")} ${FOUND_BY[trace.found_by]}`;
  return [
    overview("Trace", writing("div", {}, `“${trace.query}”`), trace, scoped.chips),
    h(
      ".split",
      h(".side", card("Earliest posts", null, note(found), postItems(trace.earliest_posts)), corrections(trace)),
      h(
        ".side",
        card("Stories that it is in", null, items(trace.stories, storyItem)),
        spreaders(trace, source),
        trace.group_ids.length > 0 && groups(trace),
        trace.links.length > 0 && links(trace, scoped.filter, source),
      ),
    ),
  ];
}

function overview(kind, claim, story, chips, own) {
  const isReported = story.reported_retweets > story.retweets;
  const quoted = story.top_posts?.find((post) => post.post_id === story.headline_post_id && !post.is_retweet);
  return [
    heading(
      [kind, ` on ${listed(story.networks.map((each) => networkName(each) ?? each))}`],
      h("span.claim", claim),
      h(
        ".facts",
        topicTags(story.networks[0], story.topics),
        quoted && h("span", "Headline by ", accountLink(quoted)),
        h("span", `${moment(story.curve.first_at)} to ${moment(story.last_at)}`),
      ),
      [
        stat("Posts", count(story.posts)),
        stat("Accounts", count(story.accounts)),
        (story.retweets > 0 || !isReported) && stat(term("stored_retweets", "Retweets"), count(story.retweets)),
        isReported && stat(term("reported", "Reported retweets"), count(story.reported_retweets)),
        stat(term("denials", "Denials"), count(story.denials)),
        stat(term("questions", "Questions"), count(story.questions)),
      ],
    ),
    chips,
    own,
    story.factcheck && factCheck(story.factcheck),
    timelineCard("How it grew", null, { data: story.curve }),
  ];
}

/** While the reader is annotating, each post can be taken out. */
function members({ story_id }, posts, none) {
  const below = (post) => isAnnotating() && h(".tools", takeOutButton(story_id, post));
  return items(posts, (post) => postItem(post, { below: below(post) }), none);
}

function firstPost(story) {
  const copy = story.first_is_copy && note("Written by ", firstAuthor(story), ". Only this retweet is stored.");
  const oldest = address(["posts"], { story: story.story_id, order: "oldest" });
  const earlier =
    hasEarlierPosts(story) &&
    note(
      `It is the first that is worded like the headline. Posts in other words begin on ${moment(story.curve.first_at)}. `,
      h("a.more", { href: oldest }, "The earliest posts"),
    );
  return card("First post", null, copy, members(story, [story.first_post]), earlier);
}

function corrections({ corrections }) {
  // A stance is towards the post that is answered. Here "Supports" would read as support for the claim.
  const posts = corrections.map((post) => (post.stance === "support" ? { ...post, stance: null } : post));
  return posts.length > 0 && card(term("corrections", "Possible corrections"), null, postItems(posts));
}

function relatedItem(story, { story_id }) {
  return h(
    "li.item",
    { key: story.story_id },
    writing("a.text", { href: subjectAddress("story", story.story_id) }, storyText(story)),
    h(".facts", h("span", counted(story.posts, "post")), story.is_correction && h("span", "Worded as a correction")),
    isAnnotating() && h(".tools", joinButton(story_id, story)),
  );
}

function factCheck({ claim, title, verdict, url, publisher, similarity }) {
  return h(
    "section.card.factcheck",
    h("h2", term("factcheck", "Possible fact check"), ", to confirm"),
    h("p.text", { dir: "auto" }, `“${claim}”`),
    h(
      ".facts",
      verdict && h("strong", `Rated: ${verdict}`),
      publisher && h("span", `by ${publisher}`),
      h("span", `similarity ${similarity.toFixed(2)}`),
      outsideLink(url, title ?? (url && "Read it")),
    ),
  );
}

function spreaders({ spreaders, accounts, retweets, reported_retweets }, [path, query]) {
  const columns = [
    nameColumn(),
    countColumn("posts", "Posts"),
    ...(retweets ? [countColumn("retweets_received", "Retweets received")] : []),
    ...(reported_retweets > retweets ? [countColumn("reported_retweets", "Reported retweets")] : []),
    ...(spreaders.some((row) => row.replies_received) ? [countColumn("replies_received", "Replies")] : []),
  ];
  const hasMore = !here().query.more && accounts > spreaders.length;
  return card(
    term("spreaders", "Spreaders"),
    download("spreaders", path, { ...query, csv: "spreaders" }),
    accountTable(columns, spreaders),
    hasMore && h("a.more", { href: withQuery({ more: true }) }, "Show more"),
  );
}

export function shownGroups({ group_ids }) {
  return group_ids
    .slice(0, GROUPS_SHOWN)
    .flatMap((id) => ask(["groups", id], { limit: 0 }).data ?? [])
    .filter((group) => !group.is_hidden);
}

function groups({ group_ids }) {
  const known = shownGroups({ group_ids });
  if (!known.length) return null;
  return card(
    term("group", "Groups that post in it"),
    null,
    items(known, groupItem),
    group_ids.length > GROUPS_SHOWN && note(`and ${count(group_ids.length - GROUPS_SHOWN)} more`),
  );
}

function links({ links }, filter, [path, query]) {
  const rows = links.map(({ url, posts }) => ({ link: url, posts }));
  return card(
    "Links",
    download("links", path, { ...query, csv: "links" }),
    linkTable([linkColumn(filter), countColumn("posts", "Posts")], rows),
  );
}
