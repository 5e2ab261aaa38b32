// The sentences that open a report. They may be printed as they stand, so each says only what was counted.

import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { SECOND, accountName, clock, count, counted, date, listed, millis, moment, networkName, period } from "../lib/format.js";
import { shownGroups } from "../pages/story.js";
import { card } from "../parts/basics.js";
import { hasEarlierPosts } from "../parts/stories.js";

const NAMED = 3;
const QUOTED_LENGTH = 200;

const name = (account) => h("bdi", accountName(account));
const names = (all) => h("bdi", listed(all));
const when = (time) => `${moment(time)} UTC`;
const were = (number) => (number === 1 ? "was" : "were");

function quoted(text) {
  const letters = [...text.replace(/\s*https?:\/\/t\.co\/\S*/g, "").trim() || text];
  return ["“", h("bdi", letters.slice(0, QUOTED_LENGTH).join(""), letters.length > QUOTED_LENGTH && "…"), "”"];
}

function between({ first_at, last_at }) {
  if (moment(first_at) === moment(last_at)) return `on ${when(first_at)}`;
  if (date(first_at) === date(last_at)) return `on ${date(first_at)}, from ${clock(first_at)} to ${clock(last_at)} UTC`;
  return `from ${moment(first_at)} to ${when(last_at)}`;
}

function busiest({ peak }) {
  const time = period(peak.start, millis(peak.start) + SECOND * peak.seconds);
  return peak.posts > 1 && ` The busiest time was ${time}, with ${counted(peak.posts, "post")}.`;
}

/** Each argument is a paragraph. An empty one is left out. */
function inShort(...paragraphs) {
  const said = paragraphs.filter((parts) => [parts].flat(Infinity).some(Boolean));
  return card("In short", null, h("ul.sentences", said.map((parts) => h("li", parts))));
}

function storyFinding(story) {
  const { posts, accounts, retweets, reported_retweets, spreaders, curve } = story;
  const size = [
    `This story has ${counted(posts, "collected post")} by ${counted(accounts, "account")}, made ${between(curve)}.`,
    posts > 1 && " That counts replies and retweets, whether they agree or not.",
    reported_retweets > retweets &&
      ` The network reported ${counted(reported_retweets, "retweet")}, of which ${retweets ? count(retweets) : "none"} ${were(retweets)} collected.`,
    busiest(curve),
  ];
  // One post that drew nothing is no reason to name somebody.
  const main = spreaders.filter((each) => each.posts + each.retweets_received + each.replies_received + each.reported_retweets > 1);
  const drivers = accounts > NAMED && main.length > 0 && [
    " Counting posts and the reactions to them, it was spread most by ",
    names(main.slice(0, NAMED).map(accountName)),
    ". To spread a claim is not to agree with it.",
  ];
  const organised =
    shownGroups(story).length > 0 &&
    "Accounts that often act together took part, and are shown below. That is no offence: newsrooms do it too.";
  return inShort(size, [origin(story), drivers], organised, doubts(story));
}

function origin(story) {
  const { first_account_id, first_handle, first_account_name, first_at, first_post_id, headline_post_id } = story;
  const author = first_account_id
    ? name({ account_id: first_account_id, handle: first_handle, name: first_account_name })
    : "an unknown account";
  const first = story.first_is_copy
    ? [`is a retweet, made on ${when(first_at)}, of a post by `, author]
    : ["is by ", author, `, on ${when(first_at)}`];
  const headline = story.top_posts.find((post) => post.post_id === headline_post_id && !post.is_retweet);
  const isOther = headline && headline_post_id !== first_post_id;
  return [
    isOther && ["The headline quotes a post by ", name(headline), `, made on ${when(headline.created_at)}. `],
    ["The earliest post that is worded like the headline ", first, ". "],
    hasEarlierPosts(story) && `Posts in other words were matched to the story from ${when(story.curve.first_at)}. `,
    "The claim may have begun elsewhere.",
  ];
}

function doubts({ denials, questions, corrections, factcheck }) {
  const read = [denials && counted(denials, "denial"), questions && counted(questions, "question")].filter(Boolean);
  return [
    read.length > 0 && `Among the replies and quotes, a model found ${listed(read)}. `,
    corrections.length > 0 &&
      `${corrections.length > 1 ? "Some posts are worded as corrections" : "One post is worded as a correction"}, and shown below. `,
    factcheck && [
      "The story resembles a claim that ",
      h("bdi", factcheck.publisher ?? "a fact checker"),
      factcheck.verdict ? [" rated ", quoted(factcheck.verdict)] : " has checked",
      ". That match is automatic, and needs confirming. ",
    ],
    "Nothing that is counted here shows whether the claim is true.",
  ];
}

function groupFinding(group) {
  const { accounts, named, network, shared_acts, total, description } = group;
  const [[largest], [source]] = [group.evidence, group.sources];
  const members = [
    `The group is ${count(accounts)} accounts on ${networkName(network)}${accounts > named.length ? ", among them" : ":"} `,
    names(named),
    `. The acts that tie them were made ${between(group)}.`,
  ];
  return inShort(members, description.join(" "), [
    total < shared_acts && `This report covers ${count(total)} of those ${count(shared_acts)} acts. `,
    largest && `In the largest act, on ${when(largest.first_at)}, ${largest.description}. `,
    source && [
      "The account that they retweeted or repeated most is ",
      name(source),
      `, in ${counted(source.posts, "post")}. `,
      source.is_member ? "It is a member." : "It is not a member, and need not know of them.",
    ],
  ]);
}

/** `stories` and `groups` are the first pages of those lists, and `top` is the most retweeted post. */
export function overviewFinding({ posts, span, activities, stories, groups, top }) {
  const [story, group] = [stories.stories[0], groups.groups[0]];
  return inShort(
    [
      `This report covers ${counted(posts, "collected post")}, made ${between(span)}.`,
      activities.length === 1 && busiest(activities[0]),
    ],
    story?.text && [
      stories.total > 1 ? `Of the ${count(stories.total)} stories in them, the one that spread furthest` : "The one story in them",
      " has the headline ",
      quoted(story.text),
      `. It has ${counted(story.posts, "post")} here, by ${counted(story.accounts, "account")}.`,
      story.user_verdict && [" The sender’s verdict on it is ", quoted(story.user_verdict), "."],
    ],
    top?.retweet_count > 0 &&
      !top.is_retweet && [
        "The most retweeted post is by ",
        name(top),
        `, on ${when(top.created_at)}. The network reported ${counted(top.retweet_count, "retweet")} of it.`,
      ],
    group
      ? [
          `${counted(groups.total, "group")} of accounts that act together posted here. `,
          `${groups.total > 1 ? "The largest" : "It"} has ${count(group.accounts)} accounts, which `,
          h("bdi", group.summary),
          `. The evidence for it is ${group.confidence}. Acting together is no offence: newsrooms do it too.`,
        ]
      : "No accounts were found to act together.",
  );
}

/** An account's page opens with sentences already, but only its tabs name the topic. */
function accountTopic({ topics: [shown, ...others] }) {
  const more = others.length > 0 && [" It is also found on ", names(others.map(({ topic }) => `“${topic}”`)), "."];
  return shown.topic !== "all" && h("p", "Its scores are for the topic ", quoted(shown.topic), ".", more);
}

const SUBJECTS = {
  story: { route: "stories", query: { limit: 10 }, write: storyFinding },
  group: { route: "groups", query: { limit: 8 }, write: groupFinding },
  account: { route: "accounts", query: { recent: 0 }, write: accountTopic },
};

/** The request is the same as the page's, so it costs nothing more. */
export function findingOn({ kind, id }) {
  const { route, query, write } = SUBJECTS[kind];
  const { data } = ask([route, id], query);
  return data && write(data);
}
