// Posts over time. Pointing or the arrow keys read a step; dragging, or Shift and Enter, choose a range.

import { go, withQuery } from "../lib/address.js";
import { h, redraw } from "../lib/dom.js";
import { SECOND, compact, counted, iso, millis, moment, period, span, sum } from "../lib/format.js";
import { card, loaded, note } from "./basics.js";
import { column, timeAxis } from "./charts.js";
import { rangeForm } from "./range.js";

/** The time at which the reader points, and the time at which a selection began. Both survive a refresh. */
let [cursor, anchor] = [null, null];

function point(at, from) {
  if (at !== cursor || from !== anchor) redraw();
  [cursor, anchor] = [at, from];
}

/** An activity as the API gives it, with its times as numbers. */
class Steps {
  constructor({ start, step_seconds, posts, retweets }) {
    Object.assign(this, { start: millis(start), step: SECOND * step_seconds, posts, retweets });
    this.end = this.timeOf(posts.length);
  }

  timeOf = (place) => this.start + place * this.step;
  shareOf = (time) => Math.min(Math.max((millis(time) - this.start) / (this.end - this.start), 0), 1);
  placeOf = (time) =>
    Math.min(Math.floor(this.shareOf(time) * this.posts.length + 1e-9), this.posts.length - 1);

  /** The selected steps as `[first, afterLast]`. Without a selection, that is the busiest step. */
  selected() {
    const places =
      cursor == null
        ? [this.posts.indexOf(Math.max(...this.posts))]
        : [cursor, anchor ?? cursor].map(this.placeOf);
    return [Math.min(...places), Math.max(...places) + 1];
  }
}

/** `answer` has an activity, or null if no post is in the range. The form stays whatever the answer. */
export function timelineCard(title, tools, answer, gaps, ...below) {
  const activity = answer.data ?? answer.former;
  const steps = activity && new Steps(activity);
  return card(
    title,
    tools,
    loaded(answer, (found) => (found ? timeline(found, gaps) : note("No post in this range."))),
    rangeForm(steps ? { since: iso(steps.start), until: iso(steps.end) } : {}),
    below,
  );
}

export function timeline(activity, gaps = []) {
  const steps = new Steps(activity);
  const top = roundUp(Math.max(...steps.posts));
  const [from, to] = steps.selected();
  const { peak } = activity;
  const [posts, retweets] =
    cursor == null
      ? [peak.posts, peak.retweets]
      : [steps.posts, steps.retweets].map((counts) => sum(counts.slice(from, to)));
  const when =
    cursor == null
      ? period(peak.start, millis(peak.start) + SECOND * peak.seconds)
      : period(steps.timeOf(from), steps.timeOf(to));
  const howMany = `${counted(posts, "post")}${retweets ? `, with ${counted(retweets, "retweet")}` : ""}`;
  const band = (selector, start, end) =>
    h(selector, { "--from": steps.shareOf(start), "--to": steps.shareOf(end) });
  const slider = {
    role: "slider",
    tabindex: 0,
    "aria-label": "Posts over time. Shift and the arrow keys select steps, and Enter chooses them.",
    "aria-valuemin": 0,
    "aria-valuemax": steps.posts.length - 1,
    "aria-valuenow": cursor == null ? from : steps.placeOf(cursor),
    "aria-valuetext": `${when}: ${howMany}`,
  };
  return [
    h(
      ".readout",
      h("p", cursor == null && h("span.note", "Busiest "), h("strong", when), " ", h("span", howMany)),
      h(
        "p.legend.note",
        h("span", h("i"), `posts per ${span(steps.step)}`),
        steps.retweets.some(Boolean) && h("span", h("i.retweets"), "retweets"),
      ),
    ),
    h(
      ".timeline",
      h(
        ".scale",
        [top, top / 2, 0].map((value) => h("span", compact(value))),
      ),
      h(
        ".columns",
        { ...slider, ...byPointer(steps), ...byKeyboard(steps) },
        cursor != null && band(".selection", steps.timeOf(from), steps.timeOf(to)),
        steps.posts.map((n, place) =>
          column("i", n, top, { "--retweets": steps.retweets[place] / (n || 1) }),
        ),
        gaps
          .filter((gap) => !gap.filled && millis(gap.end) >= steps.start && millis(gap.start) <= steps.end)
          .map((gap) => band(".gap", gap.start, gap.end)),
      ),
      timeAxis(steps.start, steps.end),
    ),
    h("p.note.under-timeline", h("span.page-only", "Drag across the chart to choose a range. "), leftOut(activity)),
  ];
}

/** Rounds up to the top of a scale: a round number whose half is a whole number. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((factor) => factor * unit);
  return tops.find((top) => top >= value && top % 2 === 0);
}

function choose(steps) {
  const [since, until] = steps.selected().map((place) => iso(steps.timeOf(place)));
  point(null, null);
  go(withQuery({ since, until }));
}

function byPointer(steps) {
  const timeAt = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return steps.timeOf(steps.placeOf(steps.start + ((clientX - left) / width) * (steps.end - steps.start)));
  };
  return {
    onpointerdown(event) {
      if (event.button) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      point(timeAt(event), timeAt(event));
    },
    onpointermove: (event) => point(timeAt(event), event.buttons ? anchor : null),
    // A finger cannot hover, so a tap only shows a step's numbers.
    onpointerup(event) {
      if (anchor != null && (anchor !== cursor || event.pointerType === "mouse")) choose(steps);
      else point(cursor, null);
    },
    onpointercancel: () => point(null, null),
    onpointerleave: (event) => void (event.pointerType === "mouse" && point(null, null)),
  };
}

function byKeyboard(steps) {
  return {
    onkeydown(event) {
      const place = cursor == null ? steps.selected()[0] : steps.placeOf(cursor);
      const last = steps.posts.length - 1;
      const moved = {
        ArrowLeft: Math.max(place - 1, 0),
        ArrowRight: Math.min(place + 1, last),
        Home: 0,
        End: last,
      };
      if (event.altKey || event.metaKey) return; // With an arrow, they mean Back and Forward.
      if (event.key in moved)
        point(steps.timeOf(moved[event.key]), event.shiftKey ? (anchor ?? steps.timeOf(place)) : null);
      else if (event.key === "Enter") choose(steps);
      else if (event.key === "Escape") point(null, null);
      else return;
      event.preventDefault();
    },
    onblur: () => point(null, null),
  };
}

addEventListener("popstate", () => point(null, null));

function leftOut({ earlier, later, first_at, last_at }) {
  const parts = [
    earlier > 0 && `${counted(earlier, "earlier post")}, back to ${moment(first_at)}`,
    later > 0 && `${counted(later, "later post")}, up to ${moment(last_at)}`,
  ].filter(Boolean);
  const everything = withQuery({ since: iso(millis(first_at) - (millis(first_at) % SECOND)) });
  return parts.length > 0 && [`Not drawn: ${parts.join("; ")}. `, h("a.page-only", { href: everything }, "Draw all")];
}
