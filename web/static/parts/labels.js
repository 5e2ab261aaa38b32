// The reader's own verdict on a post or an account.

import { refreshAll } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { apiUrl, request } from "../lib/http.js";
import { MAX_NOTE_LENGTH, VERDICTS } from "../server-constants.js";
import { report } from "./notices.js";
import { term } from "./glossary.js";

/**
 * What the reader has set in this tab, by URL: `{ label, note, status, isConfirmed }`. The page shows that
 * instead of the server's answers, which lag behind and would undo a press or overwrite what is being typed.
 */
const edits = new Map();
/** The `{ label, note }` before the last press, by URL. */
const earlier = new Map();
const [SAVING, SAVED, NOT_SAVED] = ["Saving…", "Saved", "Not saved"];

/** One request at a time, so that they reach the server in order. */
let queue = Promise.resolve();

function save(url, label, note) {
  const edit = { label, note, status: SAVING };
  edits.set(url, edit);
  queue = queue.then(() => send(url, edit));
  redraw();
  return queue;
}

async function send(url, edit) {
  if (edits.get(url) !== edit) return; // A later keystroke has replaced it.
  const { label, note } = edit;
  try {
    await request(url, label ? { method: "PUT", body: { label, note } } : { method: "DELETE" });
    edit.status = SAVED;
  } catch (error) {
    edit.status = NOT_SAVED;
    report(`The label was not saved. ${error.message}`);
  }
  redraw();
}

/** An edit gives way to the server once that has shown it, and then shows something else. */
function current(url, row) {
  const stored = { label: row.label, note: row.label_note ?? "" };
  const edit = edits.get(url);
  if (edit?.status === SAVED) {
    if (edit.label === stored.label && edit.note === stored.note) edit.isConfirmed = true;
    else if (edit.isConfirmed) edits.delete(url);
  }
  return edits.get(url) ?? stored;
}

addEventListener("beforeunload", (event) => {
  if ([...edits.values()].some((edit) => edit.status !== SAVED)) event.preventDefault();
});

/** A note is saved as it is typed. Only the Remove button takes a label away. */
export function labelControl(kind, id, row) {
  const url = apiUrl(["labels", kind, id]);
  const { label, note, status } = current(url, row);
  const press = (verdict, keptNote) => (event) => {
    // By a double click's second half, another button or another post may be under the pointer.
    if (event.detail > 1) return;
    if (verdict !== label) earlier.set(url, { label, note });
    save(url, verdict, keptNote).then(refreshAll);
  };
  const undo = () => {
    const before = earlier.get(url);
    earlier.delete(url);
    if (before) save(url, before.label, before.note).then(refreshAll);
  };
  const button = (verdict) =>
    h(
      "button",
      { "aria-pressed": String(verdict === label), onclick: press(verdict, note) },
      capitalised(verdict),
    );
  const noteField = h("input", {
    placeholder: "Add a note",
    "aria-label": "Note on your label",
    maxlength: MAX_NOTE_LENGTH,
    value: note,
    oninput: ({ target }) => save(url, label, target.value),
  });
  return h(
    ".labelling",
    h("span.note", term("label", "Your label")),
    VERDICTS[kind].map(button),
    label && [noteField, h("button.remove", { onclick: press(null, "") }, "Remove label")],
    earlier.has(url) && h("button", { onclick: undo }, "Undo"),
    h("span.note.saving", { "aria-live": "polite" }, status),
  );
}

export const labelNote = ({ label_note }) =>
  label_note && h("p.own-note", h("span.note.own", "Your note: "), h("bdi", label_note));

export const labelTag = ({ label }) => label && h("span.tag.own", `labelled ${label}`);
