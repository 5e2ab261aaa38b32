// What the search box found: the thing that a link or an id names, or else accounts, stories and posts.

import { address, go, here } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { networkName } from "../lib/format.js";
import { COLUMNS, accountTable } from "../parts/accounts.js";
import { accountLink, card, heading, isWebAddress, loaded, note, outsideLink } from "../parts/basics.js";
import { download, paging } from "../parts/lists.js";
import { postList } from "../parts/posts.js";
import { storyList } from "../parts/stories.js";

const [ACCOUNTS, STORIES] = [5, 5];
const LINK = /^(https?:\/\/|([\w-]+\.)+[a-z]+\/)\S*$/i;
const ON_A_NETWORK = /^(https?:\/\/)?(\w+\.)?(x\.com|twitter\.com|bsky\.app)\//i;
const HANDLE = /^@\S+$/;

export function searchPage() {
  const text = here().query.q?.trim() ?? "";
  const title = text ? `“${text}”` : "Type something to search for";
  const body = [heading("Search", h("bdi.claim", title)), text && results(text)];
  return { title: text || "Search", body, report: text && { [LINK.test(text) ? "link" : "search"]: text } };
}

function results(text) {
  const pages = paging(ACCOUNTS);
  const answer = ask(["find"], { text, ...pages.query });
  const { named, total } = answer.data ?? {};
  const isLink = LINK.test(text);
  // A plain word may be a handle, and still be meant as a word.
  if (named && (isLink || text.startsWith("@") || text === named.id || named.kind !== "account")) {
    queueMicrotask(() => go(address([named.kind, named.id]), { replace: true }));
    return null;
  }
  if (!answer.data && !answer.former) return loaded(answer);
  const accounts = total !== 0 && accountMatches(text, answer, pages);
  if (isLink) {
    const outside = isWebAddress(text) && outsideLink(text, "Open it");
    const missing = h(".card", h("p", "The store has no post or account at this address. ", outside));
    return [ON_A_NETWORK.test(text) && missing, traceLink(text), accounts, postList("Posts that link to it", { link: text })];
  }
  const texts = h(
    ".side.results",
    traceLink(text),
    storyList({ search: text }, "spread", STORIES),
    postList("Posts", { search: text }),
  );
  const unknown =
    HANDLE.test(text) &&
    answer.data &&
    !named &&
    h(".card", h("p", "The store has no account ", h("bdi", text), ". Posts may still mention it."));
  return [unknown, accounts ? h(".split", h(".side", accounts), texts) : texts];
}

function traceLink(text) {
  const link = h("a", { href: address(["trace"], { q: text }) }, "Trace it");
  return h(".card", h("p", link, " to see its earliest posts, who spread it, and any corrections."));
}

function accountMatches(text, answer, pages) {
  const cell = (row) => [
    accountLink(row),
    note(h("bdi", row.name), row.name && " · ", networkName(row.network)),
  ];
  const columns = [{ label: "Account", isName: true, cell }, COLUMNS.posts, COLUMNS.followers];
  return card(
    "Accounts",
    download("accounts", ["find"], { text }),
    loaded(answer, ({ accounts, are_near, total }) => [
      are_near && note("No handle or name holds that. These handles are spelt like it."),
      accountTable(columns, accounts),
      pages.pager(total),
    ]),
  );
}
