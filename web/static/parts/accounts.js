// An account's scores as the page writes them, and a topic's accounts as a table.

import { here, subjectAddress, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import {
  compact,
  count,
  counted,
  figure,
  fineScore,
  percent,
  period,
  probability,
  score,
  yesOrNo,
} from "../lib/format.js";
import { CLASS_NAMES, FEW_RETWEETERS, UNCLEAR_AUTHENTICITY } from "../server-constants.js";
import { accountLink, card, entry, loaded, note, scoreOr } from "./basics.js";
import { labelTag } from "./labels.js";
import { chooser, download, items, paging, searchField, table } from "./lists.js";
import { term } from "./glossary.js";

const [PAGE, AMPLIFIED] = [20, 5];
const [CLEARLY_LOW] = UNCLEAR_AUTHENTICITY;
const FILTERS = {
  "": "All accounts",
  "verified=1": "Verified",
  "posts>=5": "5 posts or more",
  [`authenticity<${CLEARLY_LOW}`]: "Low authenticity",
  "openly_automated=1": "Openly automated",
  ...Object.fromEntries(
    CLASS_NAMES.map((_, place) => [`credibility_class=${place + 1}`, `Class ${place + 1}`]),
  ),
};

export function classChip(number) {
  return h(`span.chip.class${number}`, { role: "img", "aria-label": `class ${number}` }, number);
}

const credibility = (row) =>
  scoreOr(
    row.credibility,
    (value) => [fineScore(value), classChip(row.credibility_class)],
    row.credibility_reason,
  );
const authenticity = (value) => h(value < CLEARLY_LOW ? "span.low" : "span", probability(value));

const field = (by, label, write, term = by) => [by, { by, label, term, cell: (row) => write(row[by], row) }];
const equation = (by, number) => field(by, `Eq. ${number}: ${by}`, figure, "equation");

/** A column for each field that accounts can be ranked by. */
export const COLUMNS = Object.fromEntries([
  field("retweets_received", "Retweets received", count),
  field("retweeters", "Retweeters", count),
  field("inauthentic_retweeters", "Inauthentic retweeters", (value, row) =>
    scoreOr(
      row.scored_retweeters < FEW_RETWEETERS ? null : value,
      percent,
      row.retweeters ? "too few" : "none stored",
    ),
  ),
  field("retweet_rate", "Retweets per post", figure),
  field("credibility", "Credibility", (_, row) => credibility(row)),
  field("credibility_class", "Class", (value, row) => scoreOr(value, classChip, row.credibility_reason)),
  field("predicted_class", "Predicted class", (value) => scoreOr(value, classChip, "not scored")),
  field("authenticity", "Authenticity", (value, row) =>
    scoreOr(value, authenticity, row.authenticity_reason),
  ),
  field("openly_automated", "Openly automated", yesOrNo),
  field("link_rating", "Link rating", (value) => scoreOr(value, score, "no rated link")),
  field("posts", "Posts", count, null),
  field("followers", "Followers", compact, null),
  field("friends", "Friends", compact),
  field("statuses", "Posts ever", compact),
  field("favourites", "Likes given", compact),
  field("listed", "Lists", compact),
  field("verified", "Verified", yesOrNo),
  ...["cred_rt", "utility_rt", "cred_social", "balance_social", "cred_social_topic", "focus"].map(
    (by, place) => equation(by, place + 1),
  ),
]);
const REACH = "retweets_received";
const OF_RETWEETERS = ["retweeters", "inauthentic_retweeters"];
const OF_ALL = ["credibility", "authenticity", "posts", "followers"];

/** The usual columns, and those that the list is sorted or filtered by. Many archives have no retweeters. */
function scoreColumns(accounts, by, where) {
  const usual = [REACH, ...(accounts.some((row) => row.retweeters) ? OF_RETWEETERS : []), ...OF_ALL];
  const names = new Set([...usual, by, where?.match(/^\w+/)?.[0]]);
  return [...names].filter((name) => Object.hasOwn(COLUMNS, name)).map((name) => COLUMNS[name]);
}

/** The given fields of one account, as entries of a list of scores. */
export function scoreEntries(row, fields) {
  const columns = fields.map((name) => COLUMNS[name]);
  return columns.map((each) => entry(each.term ? term(each.term, each.label) : each.label, each.cell(row)));
}

export function nameColumn(topic) {
  return { label: "Account", isName: true, cell: (row) => [accountLink(row, topic), labelTag(row)] };
}

export const accountTable = (columns, rows, order) => table(columns, rows, (row) => row.account_id, order);

/** A column for the change from the window before, if the ranking has one. */
export function changeColumn({ before }) {
  const signed = (change) => `${change > 0 ? "+" : ""}${figure(change)}`;
  return before ? [{ label: "Change", cell: (_, place) => signed(before.changes[place]) }] : [];
}

export function whatIsCounted({ retweets_counted, before }, { since, until }) {
  const compared = before && ` The change is from ${period(before.since, before.until)}.`;
  return (since || until) && note(`Retweets are ${retweets_counted}.`, compared);
}

/** Accounts whose retweets look bought. It is left out while there are none. */
export function amplifiedList(filter) {
  const pages = paging(AMPLIFIED, "amplified");
  const answer = ask(["amplified"], { ...filter, ...pages.query });
  const item = (row) =>
    h(
      "li.item",
      { key: row.account_id },
      h(
        ".facts",
        accountLink(row, row.topic),
        h("span", counted(row.retweets_received, "retweet")),
        row.post_id && h("a.more", { href: subjectAddress("post", row.post_id) }, "Most retweeted post"),
      ),
      h("p", row.finding),
    );
  const draw = ({ accounts, total }) => [items(accounts, item), pages.pager(total)];
  return (
    (answer.data ?? answer.former)?.total > 0 &&
    card("Retweets that look bought", download("amplified", ["amplified"], filter), loaded(answer, draw))
  );
}

export function accountList({ topic, ...filter }, classes) {
  const { by = REACH, ascending, handle, where } = here().query;
  const [path, pages] = [["topics", topic, "accounts"], paging(PAGE)];
  const query = { by, ascending, handle, where, ...filter };
  const draw = (ranking) => {
    const { accounts, ranks, total } = ranking;
    const rank = { label: "Rank", term: "rank", cell: (_, place) => h("span.rank", count(ranks[place])) };
    const columns = [rank, nameColumn(topic), ...scoreColumns(accounts, by, where), ...changeColumn(ranking)];
    return [
      whatIsCounted(ranking, filter),
      total ? accountTable(columns, accounts, { by, ascending }) : note("No account matches."),
      pages.pager(total),
    ];
  };
  const orders = Object.fromEntries(
    Object.values(COLUMNS).map(({ by, label }) => [by, `By ${label.toLowerCase()}`]),
  );
  return card(
    "Accounts",
    [
      searchField("Search handles", "handle"),
      chooser("Order", "by", orders, by),
      chooser("Filter", "where", FILTERS),
      download("accounts", path, query),
    ],
    classes?.some(Boolean) && classCounts(classes, where),
    loaded(ask(path, { ...query, ...pages.query }), draw),
  );
}

/** The number of accounts in each class, as links that filter the list by that class. */
function classCounts(classes, where) {
  const link = (accounts, place) => {
    const condition = `credibility_class=${place + 1}`;
    const href = withQuery({ where: condition === where ? null : condition });
    const label = [classChip(place + 1), CLASS_NAMES[place], h("strong", count(accounts))];
    return h("a", { href, "aria-current": condition === where && "true" }, label);
  };
  return h(".classes", h("span", term("credibility_class", "Classes")), classes.map(link).reverse());
}
