// Keeps a list's rows in place while they are being read, and offers the newer list with a button.

import { ask } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { server } from "../lib/server-state.js";
import { loaded } from "./basics.js";

/** A page that nobody has touched for this long follows the store again, as a screen on a wall should. */
const READING_MILLIS = 120_000;
let touchedAt = Date.now();
for (const type of ["pointermove", "pointerdown", "keydown", "wheel"])
  addEventListener(type, () => (touchedAt = Date.now()), { passive: true });

/** The kinds of list. `lookUp(ids)` gives those rows as they are now, or undefined until that is known. */
export const POSTS = {
  rowsOf: (data) => data.posts ?? data,
  idOf: (post) => post.post_id,
  nouns: ["new post"],
  lookUp: (ids) => ask(["lookup"], { post: ids }).data,
};
export const STORIES = {
  rowsOf: (data) => data.stories,
  idOf: (story) => story.story_id,
  nouns: ["new story", "new stories"],
};
export const GROUPS = { rowsOf: (data) => data.groups, idOf: (group) => group.group_id, nouns: ["new group"] };

/** For each answer, the data whose rows are on screen. */
const heldData = new WeakMap();

/** Like `loaded`, for a list. `draw(rows, data)` gets the rows that are held, and the data that they came in. */
export function loadedInPlace(answer, kind, draw) {
  return loaded(answer, (data) => {
    const newest = kind.rowsOf(data);
    const isReading = Date.now() - touchedAt < READING_MILLIS && !server.isFinal;
    const held = answer.isFresh && isReading && heldData.get(answer);
    const rows = held ? renewed(kind.rowsOf(held), newest, kind) : [];
    // Rows that come below the last one move nothing.
    if (rows.every((row, place) => row === newest[place])) {
      heldData.set(answer, answer.isFresh && data);
      return draw(newest, data);
    }
    const show = () => {
      heldData.delete(answer);
      redraw();
    };
    const button = h("button", { onclick: show }, news(rows, data, held, kind));
    return [h(".news", button), draw(rows, held)];
  });
}

/** The held rows with their present figures. A post that has been deleted is not held. */
function renewed(held, newest, { idOf, lookUp }) {
  const among = (rows, row) => rows.find((each) => idOf(each) === idOf(row));
  const isAnyGone = held.some((row) => !among(newest, row));
  const stored = (isAnyGone && lookUp?.(held.map(idOf))) || held;
  return held.flatMap((row) => among(newest, row) ?? among(stored, row) ?? []);
}

function news(rows, data, held, { rowsOf, nouns }) {
  const newest = rowsOf(data);
  let added = newest.filter((row) => !rows.includes(row)).length;
  // More may have come than one page holds. The total has also lost the rows that were deleted.
  const deleted = rowsOf(held).length - rows.length;
  if (added === newest.length && data.next_cursor) added = Math.max(added, data.total - held.total + deleted);
  return added ? `Show ${counted(added, ...nouns)}` : "Show the list as it is now";
}
