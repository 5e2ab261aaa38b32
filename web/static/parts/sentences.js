// What there is to know about an account, in plain sentences.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { capitalised, count, counted, figure, percent, probability } from "../lib/format.js";
import { CLASS_NAMES, LOW_AUTHENTICITY } from "../server-constants.js";
import { accountLink } from "./basics.js";
import { term } from "./glossary.js";

const NAMED = 3;
const CLEARLY_GENUINE = 0.75;

export function standingSentences(account, standing) {
  const { topic, credibility_class: number, rank, population } = standing;
  if (number == null) {
    return [
      `On “${topic}” it has no `,
      term("credibility", "credibility"),
      `: ${standing.credibility_reason}.`,
    ];
  }
  return [
    `On “${topic}” it `,
    h("strong", CLASS_NAMES[number - 1]),
    ": ",
    term("credibility_class", `class ${number}`),
    ` of 5, and rank ${count(rank)} of ${count(population)}. ${(number > 1 ? cause : noCause)(account, standing)} `,
    h(
      "span.note",
      ["That measures standing, not truthfulness.", ...(number >= 3 ? standing.cautions : [])].join(" "),
    ),
  ];
}

function noCause({ followers }, { deviations }) {
  const perPost = figure(deviations.find((each) => each.name === "cred_rt").own);
  return `Its ${counted(followers, "follower")} and ${perPost} retweets per post do not set it apart.`;
}

/** The largest of the three terms of Eq. 7, with the account's own numbers. */
function cause({ followers }, { shares, deviations, steps }) {
  const beside = (name) => {
    const { own, typical } = deviations.find((each) => each.name === name);
    return [figure(own), `the typical account has ${figure(typical)}`];
  };
  const [[perFriend, usualPerFriend], [perPost, usualPerPost]] = ["balance_social", "cred_rt"].map(beside);
  const causes = [
    `its audience: ${counted(followers, "follower")}, or ${perFriend} for each account that it follows, where ${usualPerFriend}`,
    `its retweets: ${perPost} per post, where ${usualPerPost}`,
    `its focus, since its audience and retweets are ordinary: ${percent(steps[0].value)} of its posts are on the topic`,
  ];
  const sizes = shares.map((each) => each.share);
  return `Its score comes mostly from ${causes[sizes.indexOf(Math.max(...sizes))]}.`;
}

export function automationSentences({
  authenticity,
  authenticity_reason,
  authenticity_reasons,
  openly_automated,
}) {
  if (authenticity == null)
    return [
      "It has no ",
      term("authenticity", "authenticity"),
      ` score. ${capitalised(authenticity_reason)}.`,
    ];
  const verdict = openly_automated ? "is openly automated" : likeness(authenticity);
  return [
    "It ",
    h("strong", verdict),
    ": its ",
    term("authenticity", "authenticity"),
    ` is ${probability(authenticity)}. `,
    authenticity_reasons.join(" "),
  ];
}

function likeness(authenticity) {
  if (authenticity < LOW_AUTHENTICITY) return "looks automated or bought";
  return authenticity < CLEARLY_GENUINE ? "looks more genuine than not" : "looks genuine";
}

export function amplifierSentences(
  { topic, retweets_received, retweeters, inauthentic_retweeters },
  { amplifiers, total },
) {
  const received = retweets_received
    ? [`Its posts on “${topic}” drew `, h("strong", counted(retweets_received, "retweet")), ". "]
    : `Its posts on “${topic}” drew no retweets. `;
  if (!total)
    return [received, retweets_received > 0 && "The store does not hold them, so it cannot say by whom."];
  // Where all retweeted once, the first ones are no more telling than the rest.
  const leading = amplifiers.filter((each) => each.retweets > 1).slice(0, NAMED);
  const named = leading.map((each, place) => [
    place > 0 && ", ",
    accountLink(each),
    ` (${count(each.retweets)} times)`,
  ]);
  return [
    received,
    `The store has retweets by ${counted(total, "account")}`,
    leading.length ? [", most of all ", named, ". "] : ", one each. ",
    inauthentic_retweeters != null && [
      retweeters === total ? "Of these, " : `Of the ${count(retweeters)} on this topic, `,
      `${percent(inauthentic_retweeters)} `,
      term("inauthentic_retweeters", "look inauthentic"),
      ".",
    ],
  ];
}

export function groupSentence(group) {
  if (!group) return ["It was not found in any ", term("group", "group"), "."];
  const link = h(
    "a",
    { href: address(["group", group.group_id]) },
    `a group of ${count(group.accounts)} accounts`,
  );
  return [
    "It acts together with others, in ",
    h("strong", link),
    ` with ${counted(group.shared_acts, "shared act")}.`,
  ];
}
