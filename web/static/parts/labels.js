// The reader's own verdict on a post or an account.

import { refreshAll } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { apiUrl, request } from "../lib/http.js";
import { MAX_NOTE_LENGTH, VERDICTS } from "../server-constants.js";
import { report } from "./notices.js";
import { term } from "./glossary.js";

/** Saving a note and then pressing a verdict must reach the server in that order. */
let saving = Promise.resolve();

function save(kind, id, label, note) {
  const how = label ? { method: "PUT", body: { label, note } } : { method: "DELETE" };
  saving = saving
    .then(() => request(apiUrl(["labels", kind, id]), how))
    .then(refreshAll, (error) => report(`The label was not saved. ${error.message}`));
}

/** Pressing the chosen verdict again removes it. */
export function labelControl(kind, id, { label, label_note }) {
  const noteBeside = (control) => control.closest(".labelling").querySelector("input")?.value;
  const button = (verdict) => {
    const onclick = ({ target }) => save(kind, id, verdict === label ? null : verdict, noteBeside(target));
    return h("button", { "aria-pressed": String(verdict === label), onclick }, capitalised(verdict));
  };
  const noteField = h("input", {
    placeholder: "Add a note",
    "aria-label": "Note on your label",
    maxlength: MAX_NOTE_LENGTH,
    value: label_note,
    onchange: ({ target }) => save(kind, id, label, target.value),
  });
  return h(
    ".labelling",
    h("span.note", term("label", "Your label")),
    VERDICTS[kind].map(button),
    label && noteField,
  );
}

export const labelTag = ({ label }) => label && h("span.tag.own", `labelled ${label}`);
