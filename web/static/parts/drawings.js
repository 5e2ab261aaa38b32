// A group's two pictures: who is tied to whom, and who acted when.

import { accountAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { MINUTE, accountName, counted, millis, moment } from "../lib/format.js";
import { accountLink } from "./basics.js";
import { timeAxis } from "./charts.js";
import { KINDS } from "./groups.js";

const RADIUS = 104;
const REACH = 228; // the radius of the whole picture, with the names
const NAME_LENGTH = 16; // the longest handle on X, with its "@"
const [LANES_HEIGHT, NARROWEST_LANE, WIDEST_LANE] = [300, 22, 60];

/** Places in `members`, ordered so that each member is followed by the one with which it shares most acts. */
function byCloseness(members) {
  const [order, left] = [[], members.map((_, place) => place)];
  while (left.length) {
    order.push(left.shift());
    const { ties } = members[order.at(-1)];
    left.sort((one, other) => ties[other] - ties[one] || one - other);
  }
  return order;
}

/** The members on a ring. The more acts two share, the stronger their line. */
export function ring({ members }) {
  const order = byCloseness(members);
  const angleOf = (place) => (360 * order.indexOf(place)) / order.length;
  const pointOf = (place) =>
    [Math.cos, Math.sin].map((axis) => RADIUS * axis((angleOf(place) * Math.PI) / 180));
  const pairs = members.flatMap(({ ties }, one) =>
    ties.slice(0, one).map((acts, other) => ({ one, other, acts })),
  );
  const strongest = Math.max(...pairs.map((pair) => pair.acts), 1);
  const busiest = Math.max(...members.map(({ ties }, place) => ties[place]), 1);

  const line = ({ one, other, acts }) => {
    const [[x1, y1], [x2, y2]] = [one, other].map(pointOf);
    const title = `${accountName(members[one])} and ${accountName(members[other])}: ${counted(acts, "shared act")}`;
    return h("line", { x1, y1, x2, y2, "--size": acts / strongest }, h("title", title));
  };
  const node = (member, place) => {
    const [name, angle] = [accountName(member), angleOf(place)];
    const isLeft = angle > 90 && angle < 270; // There a name would be upside down.
    return h(
      "a",
      {
        href: accountAddress(member.account_id),
        "aria-label": name,
        transform: `rotate(${angle}) translate(${RADIUS})`,
      },
      h("circle", { r: 4 + 4 * Math.sqrt(member.ties[place] / busiest) }),
      h(
        "text",
        { x: isLeft ? -14 : 14, transform: isLeft && "rotate(180)", "text-anchor": isLeft && "end" },
        name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH - 1)}…` : name,
      ),
    );
  };
  const picture = {
    viewBox: `${-REACH} ${-REACH} ${2 * REACH} ${2 * REACH}`,
    role: "group",
    "aria-label": "The members and their ties",
  };
  return h(
    "svg.ring",
    { ...picture, "--members": members.length },
    pairs.filter((pair) => pair.acts).map(line),
    members.map(node),
  );
}

/** A lane for each member, with a dot for its part in each act. Acting at once makes a vertical line. */
export function lanes({ members, acts }) {
  const order = byCloseness(members);
  const laneHeight = Math.min(Math.max(Math.floor(LANES_HEIGHT / order.length), NARROWEST_LANE), WIDEST_LANE);
  const times = acts.flatMap((act) => act.times.map(millis));
  const margin = Math.max((Math.max(...times) - Math.min(...times)) / 40, MINUTE);
  const [start, end] = [Math.min(...times) - margin, Math.max(...times) + margin];

  const drawn = (act) => {
    const points = act.members
      .map((member, at) => ({
        lane: order.indexOf(member),
        time: act.times[at],
        name: accountName(members[member]),
      }))
      .sort((one, other) => one.lane - other.lane)
      .map((each) => ({
        ...each,
        x: `${(100 * (millis(each.time) - start)) / (end - start)}%`,
        y: (each.lane + 0.5) * laneHeight,
      }));
    return h(
      `g.same-${act.kind}`,
      points.slice(1).map(({ x, y }, at) => h("line", { x1: points[at].x, y1: points[at].y, x2: x, y2: y })),
      points.map(({ x, y, name, time }) =>
        h("circle", { cx: x, cy: y, r: 3.5 }, h("title", `${KINDS[act.kind]}: ${name}, ${moment(time)}`)),
      ),
    );
  };
  const kinds = [...new Set(acts.map((act) => act.kind))];
  return [
    h(
      "p.legend.note",
      kinds.map((kind) => h(`span.same-${kind}`, h("i"), KINDS[kind])),
    ),
    h(
      ".lanes",
      { "--lane": `${laneHeight}px` },
      h(
        "ul",
        order.map((place) => h("li", accountLink(members[place]))),
      ),
      h(
        "svg",
        {
          role: "img",
          "aria-label": "When each member took part in the shared acts",
          height: order.length * laneHeight,
        },
        acts.map(drawn),
      ),
      timeAxis(start, end),
    ),
  ];
}
