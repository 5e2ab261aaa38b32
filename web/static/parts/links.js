// The addresses and sites that posts link to, as a table.

import { address, here, withQuery } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { date, percent, score } from "../lib/format.js";
import { card, isWebAddress, loaded, note, outsideLink, scoreOr, switcher } from "./basics.js";
import { countColumn, download, paging, searchField, table } from "./lists.js";

export const NO_LINK = "No post has a link.";

const PAGE = 20;
const RATING = {
  by: "link_rating",
  label: "Link rating",
  term: "link_rating",
  cell: (row) => scoreOr(row.link_rating, score, "not rated"),
};

/** The column of ratings, unless no row has one. Most stores have no ratings. */
export const ratingColumns = (rows) => (rows.some((row) => row.link_rating != null) ? [RATING] : []);

/** The column of addresses. Each leads to the posts that share it and pass `filter`. */
export function linkColumn(filter) {
  const cell = ({ link, domain }) => {
    const href = address(["posts"], { ...filter, ...(link ? { link } : { domain }) });
    const name = link?.replace(/^https?:\/\//, "") ?? domain;
    return h(
      "span.address",
      h("a", { href, title: name }, name),
      isWebAddress(link) && outsideLink(link, "Open"),
    );
  };
  return { label: "Address", isName: true, cell };
}

export const linkTable = (columns, rows, order) =>
  table(columns, rows, (row) => row.link ?? row.domain, order);

export function linkList(filter) {
  const { by = "accounts", ascending, domains, domain } = here().query;
  const [query, pages] = [{ by, ascending, domains, domain, ...filter }, paging(PAGE)];
  const draw = ({ links, total }) => {
    const columns = [
      linkColumn(filter),
      countColumn("accounts", "Accounts"),
      countColumn("posts", "Posts"),
      countColumn("retweets", "Retweets"),
      {
        by: "top_account_share",
        term: "top_account_share",
        label: "By one account",
        cell: (row) => percent(row.top_account_share),
      },
      ...ratingColumns(links),
      { label: "First shared", cell: (row) => date(row.first_at) },
    ];
    const none = domain ? "No link leads to that site. Type its whole name, such as example.org." : NO_LINK;
    return [total ? linkTable(columns, links, { by, ascending }) : note(none), pages.pager(total)];
  };
  const kinds = [
    ["Addresses", withQuery({ domains: null }), !domains],
    ["Sites", withQuery({ domains: true }), Boolean(domains)],
  ];
  return card(
    "Links",
    [
      switcher(".segments", "Kind of row", kinds),
      searchField("Only this site", "domain"),
      download("links", ["links"], query),
    ],
    loaded(ask(["links"], { ...query, ...pages.query }), draw),
  );
}
