// The posts behind a row of another list: those of a story, or those that share a link or a site.

import { address, here, range } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { heading, outsideLink } from "../parts/basics.js";
import { postList } from "../parts/posts.js";
import { rangeChip } from "../parts/timeline.js";

export function postsPage() {
  const { network, topic, story, link, domain } = here().query;
  const shared = link ?? domain;
  const title = shared
    ? `Posts that link to ${shared.replace("https://", "")}`
    : story
      ? "The posts of a story"
      : "Posts";
  const details = h(
    ".facts",
    topic && network && h("a.tag", { href: address(["topic", network, topic], range()) }, topic),
    story && h("a.more", { href: address(["story", story], range()) }, "The story"),
    link && outsideLink(link, link.startsWith("http") && "Open the link"),
    rangeChip(),
  );
  const list = postList("Newest first", { network, topic, story, link, domain, ...range() });
  return { title, body: [heading("Posts", h("span.claim", title), details), list] };
}
