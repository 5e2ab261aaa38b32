// What the home page showed on the reader's last visit. The browser keeps it, apart for each store.

/** A reader who comes back to an open tab after this long is on a new visit. */
const ABSENCE_MILLIS = 30 * 60_000;

let visit; // `{ key, last, seenAt }`

/** Notes what is `seen` now, and returns `{ at, ...seen }` as the visit before this one ended, if there was one. */
export function lastVisit(store, seen) {
  const [key, now] = [`credstream-visit ${store}`, Date.now()];
  if (document.hidden) return visit?.last;
  try {
    if (visit?.key !== key || now - visit.seenAt > ABSENCE_MILLIS) visit = { key, last: JSON.parse(localStorage.getItem(key)) };
    visit.seenAt = now;
    localStorage.setItem(key, JSON.stringify({ at: now, ...seen }));
  } catch {
    // The browser keeps nothing for this site, so every visit is the first.
  }
  return visit?.last;
}
