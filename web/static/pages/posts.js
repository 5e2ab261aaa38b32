// The posts behind a row of another list: those of a story, or those that share a link or a site.

import { here, range, subjectAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { heading, isWebAddress, outsideLink } from "../parts/basics.js";
import { postList } from "../parts/posts.js";
import { rangeChip, topicChip } from "../parts/range.js";

export function postsPage() {
  const { network, topic, story, link, domain } = here().query;
  const shared = (link ?? domain)?.replace(/^https?:\/\//, "");
  const title = shared ? `Posts that link to ${shared}` : `The posts of ${story ? "a story" : "the store"}`;
  const details = h(
    ".facts",
    story && h("a.more", { href: subjectAddress("story", story) }, "The story"),
    isWebAddress(link) && outsideLink(link, "Open the link"),
    topicChip(),
    rangeChip(),
  );
  const list = postList("Posts", { network, topic, story, link, domain, ...range() });
  const report = !domain && { network, topic, story, link, ...range() };
  return { title, body: [heading("Posts", h("span.claim", title), details), list], report };
}
