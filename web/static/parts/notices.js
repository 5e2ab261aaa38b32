// The notices at the bottom of the window: failures, and the end of a replay.

import { failures } from "../lib/answers.js";
import { h, redraw } from "../lib/dom.js";
import { server } from "../lib/server-state.js";

let reported;

/** Shows the failure of something that the reader did, until it is dismissed. */
export function report(message) {
  reported = message;
  redraw();
}

/** `done` tells of something that the reader has just changed. */
export function notices(done) {
  const serve = h("code", `credstream serve --store ${server.store}`);
  const failure = [server.error, ...failures()].find((error) => error?.isTransient);
  const trouble = () =>
    server.replay && !failure.status
      ? ["The replay's server has stopped, so these totals may be incomplete. To go on, run ", serve]
      : [failure.message, " What is shown may be out of date. Trying again…"];
  return h(
    ".notices",
    h(
      "div",
      { role: "status" },
      done,
      server.isFinal &&
        h("p.notice", h("span", "The replay has ended, and its totals are final. To go on, run ", serve)),
    ),
    h(
      "div",
      { role: "alert" },
      failure && !server.isFinal && h("p.notice.warn", h("span", trouble())),
      reported &&
        h("p.notice.warn", h("span", reported), h("button", { onclick: () => report(null) }, "Dismiss")),
    ),
  );
}
