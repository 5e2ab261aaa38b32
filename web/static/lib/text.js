// What a post's text consists of, and which way it runs.

const WEB_ADDRESS = /https?:\/\/(?![!-~]*…)[!#-;=?-~]+/; // One that was cut short with "…" does not match.
const HANDLE = /(?<![\w@])@\w(?:[\w.-]*\w)?/;
const LINK_OR_HANDLE = new RegExp(`${WEB_ADDRESS.source}|${HANDLE.source}`, "g");
const NOT_THE_WRITERS_WORDS = /^RT\b|https?:\S*|@[\w.-]+/g;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const OPENING = { ")": "(", "]": "[" };

/** The direction of most letters. A browser would go by the first, which in a reply is a handle's. */
export function direction(text) {
  const letters = text?.replace(NOT_THE_WRITERS_WORDS, "").match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

/** The text in pieces, each `{ kind, text }`. The kinds are "words", "link" and "handle". */
export function pieces(text) {
  const found = [];
  let end = 0;
  for (const match of text.matchAll(LINK_OR_HANDLE)) {
    const [whole] = match;
    const piece = whole.startsWith("@") ? { kind: "handle", text: whole } : { kind: "link", text: withoutPunctuation(whole) };
    found.push({ kind: "words", text: text.slice(end, match.index) }, piece);
    end = match.index + piece.text.length;
  }
  return [...found, { kind: "words", text: text.slice(end) }];
}

/** A closing bracket belongs to a link only if the link opened it, as in "/wiki/Mercury_(planet)". */
function withoutPunctuation(link) {
  const times = (sign) => link.split(sign).length - 1;
  for (;;) {
    const last = link.at(-1);
    if (last in OPENING ? times(OPENING[last]) >= times(last) : /[\w/#=-]/.test(last)) return link;
    link = link.slice(0, -1);
  }
}
