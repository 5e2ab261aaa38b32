// What the reader has said about a story or a group, and the controls that change it.

import { address, go, here, subjectAddress } from "../lib/address.js";
import { ask, isRefreshed, refreshAll } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";
import { capitalised, moment } from "../lib/format.js";
import { apiUrl, request } from "../lib/http.js";
import { MAX_LENGTHS } from "../server-constants.js";
import { loaded, note, writing } from "./basics.js";
import { term } from "./glossary.js";
import { items } from "./lists.js";
import { report } from "./notices.js";

const DONE = { hide: "Hidden", join: "Joined with another story", "take out": "Taken out of its story" };
const STORY_ID = /story-[0-9a-f]{16}/i;
const SHOWN = 50;

/** The reader's latest change: `{ place, says, made, isShown }`. */
let latest;
let isBusy = false;
/** The kinds of page on which the form is unfolded. It stays so for the next story or group. */
const opened = new Set();

const place = () => address(here().path);

/** One write at a time, so that a double click does not act twice. */
async function write(work) {
  if (isBusy) return;
  isBusy = true;
  redraw();
  try {
    await work();
    report(null);
  } catch (error) {
    report(`That was not saved. ${error.message}`);
  }
  isBusy = false;
  refreshAll();
  redraw();
}

const change = (subject, body, says) =>
  write(async () => {
    const from = place();
    const { subject_id, made } = await request(apiUrl(["annotations"]), { method: "POST", body: { subject, ...body } });
    if (place() !== from) return;
    // The id in the address may belong to the post that was taken out.
    const to = body.take_out && here().path[0] === "story" ? address(["story", subject_id]) : from;
    latest = { place: to, says, made };
    refreshAll();
    if (to !== from) go(subjectAddress("story", subject_id), { replace: true });
  });

const undo = (ids) =>
  write(async () => {
    for (const id of ids) await request(apiUrl(["annotations", id]), { method: "DELETE" });
    latest = { place: place(), says: "Undone.", made: [] };
  });

/** By a double click's second half, another row's button may be under the pointer. */
const button = (label, act) => h("button", { type: "button", onclick: ({ detail }) => detail <= 1 && act() }, label);

/** Says what the reader has just done, and offers to undo it. */
export function latestChange() {
  const saving = h("p.notice", h("span", "Saving…"));
  if (isBusy) return saving;
  if (latest?.place !== place()) return null;
  // Until the answers on screen are new, their links and figures are those from before the change.
  latest.isShown ||= isRefreshed();
  if (!latest.isShown) return saving;
  const dismiss = () => {
    latest = null;
    redraw();
  };
  const { says, made } = latest;
  return h("p.notice", h("span", says), made.length > 0 && button("Undo", () => undo(made)), button("Dismiss", dismiss));
}

export const isAnnotating = () => opened.has(here().path[0]);

export const ownTitle = ({ user_title }) =>
  user_title && h(".own-title", h("span.tag.own", "Your title"), " ", h("bdi", user_title));

export const ownTags = ({ user_verdict, user_note, is_hidden }) => [
  user_verdict && h("span.tag.own.verdict", "Your verdict: ", h("bdi", user_verdict)),
  user_note && h("span.tag.own", { title: user_note }, "Has your note"),
  is_hidden && h("span.tag.own", "Hidden from lists and notices"),
];

export const takeOutButton = (story_id, { post_id }) =>
  button("Take out of the story", () =>
    change(story_id, { take_out: post_id }, "The post is now a story of its own, with its retweets and answers."),
  );

export const joinButton = (story_id, other) =>
  button("Join to this story", () => change(story_id, { join: other.story_id }, "The stories are now one."));

/** The reader's verdict and note on a story's or a group's page, above the form that changes them. */
export function annotationCard(row) {
  const id = row.story_id ?? row.group_id;
  const isOpen = isAnnotating();
  const ontoggle = ({ target }) => {
    opened[target.open ? "add" : "delete"](here().path[0]);
    redraw();
  };
  const history = () =>
    loaded(ask(["annotations"], { subject: id, limit: SHOWN }), ({ annotations }) =>
      items(annotations, (each) => annotationItem(each, id), "You have changed nothing here yet."),
    );
  return h(
    "section.card.annotating",
    (row.user_verdict || row.is_hidden) && h(".facts", ownTags({ ...row, user_note: null })),
    row.user_note && h("p.own-note", h("span.tag.own", "Your note"), " ", h("bdi", row.user_note)),
    h(
      "details.page-only",
      { open: isOpen && "", ontoggle },
      h("summary", row.story_id ? "Annotate: title, verdict, note, hide, join or take out" : "Annotate: verdict, note or hide"),
      isOpen && [textForm(id, row), row.story_id && joinForm(id), h("h2", term("annotation", "Your changes")), history()],
    ),
  );
}

function textForm(id, row) {
  const names = row.story_id ? ["title", "verdict", "note"] : ["verdict", "note"];
  const stored = (name) => row[`user_${name}`] ?? "";
  const field = (name) =>
    h(
      `label.${name}-field`,
      `Your ${name}`,
      h(name === "note" ? "textarea" : "input", {
        name,
        prefill: stored(name),
        maxlength: MAX_LENGTHS[name],
        dir: "auto",
        autocomplete: "off",
      }),
    );
  const onsubmit = (event) => {
    event.preventDefault();
    // Only what was changed is sent, so that a colleague's newer words in another field stay.
    const typed = names.map((name) => [name, event.target.elements[name].value]);
    const changed = typed.filter(([name, text]) => text !== stored(name));
    if (changed.length) change(id, Object.fromEntries(changed), "Saved.");
  };
  const hiding = row.is_hidden
    ? button("Show in lists again", () => change(id, { hidden: false }, "It is listed again."))
    : button("Hide", () => change(id, { hidden: true }, "It is left out of lists and notices."));
  return h("form", { onsubmit }, names.map(field), h(".tools", h("button", "Save"), hiding));
}

function joinForm(id) {
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = event.target.elements.other.value;
    change(id, { join: typed.match(STORY_ID)?.[0] ?? typed }, "The stories are now one.");
    event.target.reset();
  };
  const input = h("input", { name: "other", required: true, autocomplete: "off", pattern: ".*story-[0-9a-f]{16}.*" });
  return h("form", { onsubmit }, h("label", "Another story's id, or its page's address", input), h("button", "Join"));
}

/** `shownId` is the story or group whose page this is. */
export function annotationItem(row, shownId) {
  const { annotation_id, action, text, kind, subject_id, about } = row;
  const subject = subject_id
    ? writing("a.text", { href: address([kind, subject_id]) }, about ?? subject_id)
    : note(`Its ${kind} is not in the store now.`);
  return h(
    "li.item",
    { key: annotation_id },
    h("p.own-note", h("span.tag.own", DONE[action] ?? `Your ${action}`), " ", text && h("bdi", text)),
    row.joined_text && note("That one says: ", h("bdi", `“${row.joined_text}”`)),
    subject_id !== shownId && subject,
    h(
      ".facts",
      h("span", `${capitalised(kind)}, ${moment(row.made_at)}`),
      row.is_replaced && h("span", "Replaced by a newer one"),
      button("Undo", () => undo([annotation_id])),
    ),
  );
}
