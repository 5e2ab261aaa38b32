// All that the reader has added to the store: annotations, and labels on accounts and posts.

import { address } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { annotationItem } from "../parts/annotations.js";
import { accountLink, card, heading, loaded } from "../parts/basics.js";
import { term } from "../parts/glossary.js";
import { labelTag } from "../parts/labels.js";
import { items, paging } from "../parts/lists.js";
import { VERDICTS } from "../server-constants.js";

const PAGE = 20;
const NONE = "None yet. Open a story or a group, and choose Annotate.";

export function annotationsPage() {
  const title = "Your annotations and labels";
  const postsWith = (verdict) =>
    h("a.button", { href: address(["posts"], { where: `label=${verdict}` }) }, capitalised(verdict));
  const posts = card("Labelled posts", null, h(".tools", VERDICTS.post.map(postsWith)));
  return { title, body: [heading(null, title), h(".split", annotations(), h(".side", accounts(), posts))] };
}

function annotations() {
  const pages = paging(PAGE);
  return card(
    term("annotation", "Stories and groups"),
    null,
    loaded(ask(["annotations"], pages.query), ({ annotations, total }) => [
      items(annotations, annotationItem, NONE),
      pages.pager(total),
    ]),
  );
}

function accounts() {
  const pages = paging(PAGE, "account_offset");
  const item = (row) =>
    h(
      "li.item",
      { key: row.account_id },
      h(".facts", accountLink(row), labelTag(row)),
      row.label_note && h("p.own-note", { dir: "auto" }, row.label_note),
    );
  return card(
    "Labelled accounts",
    null,
    loaded(ask(["labels", "account"], pages.query), ({ accounts, total }) => [
      items(accounts, item, "None yet. An account's page has the buttons."),
      pages.pager(total),
    ]),
  );
}
