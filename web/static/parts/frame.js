// What surrounds every page: the topics, the search box, and the form for the token.

import { address, go, here, scope, topicAddress } from "../lib/address.js";
import { ask, failures, refreshAll } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";
import { networkName } from "../lib/format.js";
import { isTokenRefused, setToken } from "../lib/http.js";
import { server } from "../lib/server-state.js";
import { latestChange } from "./annotations.js";
import { note, switcher } from "./basics.js";
import { reportButton } from "./lists.js";
import { notices } from "./notices.js";
import { CAVEAT, meaningPopover } from "./glossary.js";

/** `report` is the query for the report on this page, if it has one. */
export function frame(body, report) {
  const refusals = failures().filter((error) => error.status === 401);
  return [
    h(
      "header.top",
      h(
        "a.brand",
        { href: "#/" },
        h("img", { src: "static/icon.svg", alt: "", width: 24, height: 24 }),
        "credstream",
      ),
      topicLinks(ask(["topics"]).data ?? []),
      server.replay === "running" && !server.error && h("span.tag.live", "Replaying"),
      h("a.own-link", { href: address(["annotations"]) }, "Your notes"),
      report && reportButton(report),
      searchBox(),
    ),
    h("main", { tabindex: -1 }, refusals.length > 0 && tokenForm(refusals), h(".page", { key: here().path.join("/") }, body)),
    h("footer", CAVEAT, " ", h("a", { href: "openapi.json" }, "API")),
    meaningPopover(),
    notices(latestChange()),
  ];
}

function topicLinks(topics) {
  const isOnSeveral = (name) => topics.filter(({ topic }) => topic === name).length > 1;
  const chosen = scope();
  const link = ({ network, topic }) => [
    isOnSeveral(topic) ? `${topic} · ${networkName(network)}` : topic,
    topicAddress(network, topic),
    topic === chosen.topic && network === (chosen.network ?? network),
  ];
  return switcher(".topic-links", "Topics", topics.map(link));
}

function searchBox() {
  const onsubmit = (event) => {
    event.preventDefault();
    go(address(["search"], { q: event.target.elements.q.value.trim() }));
  };
  const label = "Search, or paste a link";
  const input = h("input", {
    name: "q",
    type: "search",
    value: here().query.q,
    placeholder: label,
    "aria-label": label,
    maxlength: 10_000,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    required: true,
  });
  return h("form.find", { role: "search", onsubmit }, input);
}

function tokenForm(refusals) {
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(event.target.elements.token.value.trim());
    event.target.reset();
    refreshAll();
    redraw();
  };
  const input = h("input", {
    name: "token",
    type: "password",
    "aria-label": "API token",
    autocomplete: "off",
    required: true,
    pattern: "[ -~]+", // all that a header can carry
  });
  return h(
    "form.card.token",
    { onsubmit },
    h(
      "div",
      h("strong", "Accounts and posts need a token"),
      refusals.some(isTokenRefused)
        ? h("p.low", { role: "alert" }, "The server did not accept that token.")
        : note("It is kept in this tab only."),
    ),
    h(".tools", input, h("button", "Unlock")),
  );
}
