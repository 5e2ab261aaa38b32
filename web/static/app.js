// The whole screen is a function of the address and of the server's answers. Each change draws it again,
// and `lib/dom.js` touches only what differs.

import { here, restoreScroll } from "./lib/address.js";
import { collecting, isLoading } from "./lib/answers.js";
import { mount } from "./lib/dom.js";
import { watchServer } from "./lib/server-state.js";
import { accountPage } from "./pages/account.js";
import { annotationsPage } from "./pages/annotations.js";
import { groupPage } from "./pages/group.js";
import { homePage } from "./pages/home.js";
import { postPage } from "./pages/post.js";
import { postsPage } from "./pages/posts.js";
import { searchPage } from "./pages/search.js";
import { storyPage, tracePage } from "./pages/story.js";
import { topicPage } from "./pages/topic.js";
import { revealChosenTabs } from "./parts/basics.js";
import { frame } from "./parts/frame.js";

/** The page for each first part of an address. It is given the other parts, and returns `{ title, body, report }`. */
const PAGES = new Map([
  ["topic", topicPage],
  ["story", storyPage],
  ["trace", tracePage],
  ["group", groupPage],
  ["account", accountPage],
  ["post", postPage],
  ["posts", postsPage],
  ["search", searchPage],
  ["annotations", annotationsPage],
]);

function screen() {
  const [kind, ...parts] = here().path;
  const page = PAGES.get(kind);
  const { title, body, report } = page && parts.length >= page.length ? page(...parts) : homePage();
  document.title = `${title} · credstream`;
  return frame(body, report);
}

mount(
  document.body,
  () => collecting(screen),
  () => {
    restoreScroll(isLoading());
    revealChosenTabs();
  },
);
watchServer();
