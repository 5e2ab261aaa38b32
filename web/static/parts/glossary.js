// Terms that show their meaning when they are pressed. The scores' meanings come from the server.

import { ask } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";

/** The model scores low on subjects that it never saw, so 0.5 would leave almost nothing. */
export const WORTH_CHECKING = 0.3;

/** For each term: what it says, and a caution. */
const WORDS = {
  story: [
    "Posts that make one claim, with their retweets, quotes and replies.",
    "They are matched by their words, so one claim can have several stories.",
  ],
  spread: [
    "A story's size is its accounts, plus the retweets that the source counted but did not deliver.",
    "A reported count is the post's total, whenever and by whomever it was retweeted.",
  ],
  corrections: [
    "Posts that call this claim, or one in like words, false.",
    "They are found by their wording, and can be wrong themselves.",
  ],
  rise: [
    "How many more posts a story had in the last period than in the one before.",
    "The period ends at the newest post, or where the chosen range ends.",
  ],
  worth_checking: [
    `Stories whose check-worthiness is ${WORTH_CHECKING.toFixed(2)} or more, in order of that score and their spread.`,
    "It does not say that they are false, and the model misses many claims on subjects that it never saw.",
  ],
  denials: ["Replies and quotes that call something false.", "True reports are denied too."],
  questions: ["Replies and quotes that ask for a source or for more.", "A question is no verdict."],
  factcheck: [
    "An imported fact check whose claim resembles one of the story's main posts.",
    "Confirm it yourself. Its verdict is on its own claim, and a denial of that claim matches too.",
  ],
  spreaders: [
    "The accounts that wrote the most of a story's posts, or drew the most stored retweets and replies.",
    "Those who dispute a story spread it too.",
  ],
  group: [
    "Three or more accounts that do the same things far more often than chance allows.",
    "That is no offence: a newsroom's accounts do it.",
  ],
  shared_acts: [
    "Things that two or more members did: the same retweet, text, link or hashtag, or a reply to the same post.",
    "They show that accounts act together, not why.",
  ],
  amplifiers: [
    "The accounts with a stored retweet of this account's posts.",
    "A store holds only some retweets.",
  ],
  retweeters: [
    "The accounts with a stored retweet of its posts on the topic.",
    "A store holds only some retweets.",
  ],
  retweet_rate: ["The mean retweet count of its own posts on the topic.", "One viral post can make it high."],
  credibility_class: [
    "Credibility in five equal steps: class 1 is under 0.20, and class 5 is 0.80 or more.",
    "It measures standing, not truthfulness.",
  ],
  rank: [
    "Its place among all accounts on the topic, in this order.",
    "Searches and filters do not change it.",
  ],
  reported: [
    "The count that the network reported.",
    "It is as old as the post's last sighting: on a stream, often its first second.",
  ],
  stored_retweets: ["The retweets among its posts in this store.", "The network may report many more."],
  friends: ["The accounts that it follows.", "As of its newest stored profile."],
  statuses: ["All the posts that its profile reports.", "Most of them are not in this store."],
  favourites: ["The posts that it has liked.", "As of its newest stored profile."],
  listed: ["The public lists that others have put it on.", "As of its newest stored profile."],
  verified: ["It has a legacy, business or government badge.", "A bought badge does not count."],
  top_account_share: [
    "The part of these posts that comes from the one account that posted it most.",
    "Near 100%, one account is pushing it alone.",
  ],
  equation: ["One of the steps that make up credibility.", "An account's page works them through."],
  gap: [
    "A time in which the collector missed posts.",
    "The counts for it are too low, unless it was filled later.",
  ],
  annotation: [
    "Your own title, verdict or note on a story or a group, or a change that you made to it.",
    "It stays as new posts arrive, and shows in exports and notices. Each can be undone.",
  ],
  label: [
    "Your own verdict, kept in the store beside the scores.",
    "The models learn from labels when you run `credstream rescore`.",
  ],
};

export const CAVEAT = "Scores describe standing and wording. They check no facts. Times are in UTC.";

let opened;

function open(event, name, label) {
  opened = { name, label };
  redraw();
  const popover = document.querySelector("#meaning");
  popover.hidePopover();
  popover.showPopover({ source: event.currentTarget });
}

export function term(name, label) {
  return h("button.term", { type: "button", "data-term": name, onclick: (event) => open(event, name, label) }, label);
}

/** A question mark that explains a term, for where pressing the term itself does something else. */
export function hint(name, label) {
  const onclick = (event) => open(event, name, label);
  const about = { "data-term": name, "data-label": label, "aria-label": `What “${label}” means` };
  return h("button.hint", { type: "button", ...about, onclick }, "?");
}

/** What a term says, and a caution. */
export function meaningOf(name) {
  const meaning = ask(["meanings"]).data?.find((each) => each.score === name);
  return WORDS[name] ?? [meaning?.says, meaning?.does_not_say];
}

export function meaningPopover() {
  const [says, doesNotSay] = meaningOf(opened?.name);
  return h(
    "aside",
    { id: "meaning", popover: "auto", "aria-label": "Meaning", "aria-live": "polite" },
    h("strong", opened?.label),
    h("p", says),
    h("p.note", doesNotSay),
  );
}
