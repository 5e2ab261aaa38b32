// Polls the server's state. A replay's server stops at the end, but waits until this page has the final totals.

import { isRefreshed, refreshAll } from "./answers.js";
import { redraw } from "./dom.js";
import { apiUrl, request } from "./http.js";

const POLL_MILLIS = 2000;

/** The fields of `/api/state`, the failure of the last request for them, whether they have come, and whether the totals are final. */
export const server = { replay: null, store: "STORE", error: undefined, isFinal: false, isKnown: false };

export async function watchServer() {
  const before = JSON.stringify(server);
  server.isFinal ||= server.replay === "ended" && isRefreshed();
  try {
    const state = await request(apiUrl(["state"], { waiting: !server.isFinal }), { seconds: 10 });
    if (server.error?.isTransient || (state.replay === "ended" && server.replay !== "ended")) refreshAll();
    Object.assign(server, state, { error: undefined, isKnown: true, isFinal: server.isFinal && state.replay === "ended" });
  } catch (error) {
    server.error = error;
  }
  if (JSON.stringify(server) !== before) redraw();
  setTimeout(watchServer, POLL_MILLIS);
}
