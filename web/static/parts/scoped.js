// A story or a group, as far as it lies in the chosen topic and range.

import { scope } from "../lib/address.js";
import { ask } from "../lib/answers.js";
import { h } from "../lib/dom.js";
import { rangeChip, topicChip } from "./range.js";

/**
 * Returns `{ answer, filter, chips }`. A link may lead to a subject that has no post in the scope, such as a
 * related story. Then the answer is about all of its posts, and `filter` is empty.
 */
export function askInScope(path, query) {
  const inScope = ask(path, { ...scope(), ...query });
  const chips = [topicChip(), rangeChip()].filter(Boolean);
  if (!chips.length) return { answer: inScope, filter: scope() };
  const isOutside = inScope.error?.status === 404;
  const says = isOutside ? "All its posts are counted, since none passes these filters:" : "Only these posts are counted:";
  return {
    answer: isOutside ? ask(path, query) : inScope,
    filter: isOutside ? {} : scope(),
    chips: h(".facts.page-only", h("span", says), chips),
  };
}
