// Writes views as HTML for a file. Controls are left out, and so are links that need the server.

import { View } from "../lib/dom.js";
import { isWebAddress } from "../parts/basics.js";

const CONTROLS = ["a.button", "button", "form", "input", "nav", "select", "textarea"];
const ONLY_ON_THE_PAGE = ["labelling", "more", "page-only", "range", "tools"];
const INTERACTIVE = /^(key|on.*|tabindex|type|data-term|aria-value.*)$/;
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** With these, a name inside a sentence could reverse the words and figures after it. */
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

const escaped = (text) =>
  String(text)
    .replace(DIRECTION_CONTROLS, "")
    .replace(/[&<>"]/g, (sign) => ESCAPES[sign]);

/** A copy of the view, with more after each element whose selector is a key of `additions`. */
export function withAfter(view, additions) {
  if (Array.isArray(view)) return view.map((each) => withAfter(each, additions));
  if (!(view instanceof View)) return view;
  return [new View(view.selector, view.properties, withAfter(view.children, additions)), additions[view.selector]];
}

/** `terms` collects the label of each term that is written, by its name in the glossary. */
export function markup(view, terms) {
  if (view == null || view === false) return "";
  if (Array.isArray(view)) return view.map((each) => markup(each, terms)).join("");
  if (!(view instanceof View)) return escaped(view);

  let [tag, ...classes] = view.selector.split(".");
  const properties = { ...view.properties };
  if (classes.some((name) => ONLY_ON_THE_PAGE.includes(name))) return "";
  if (view.selector === "a.tag" && view.children[0] === "all") return ""; // the topic of a store without topics
  const term = properties["data-term"];
  if (term && !terms.has(term)) terms.set(term, properties["data-label"] ?? view.children);
  if (classes.includes("term") || classes.includes("sort")) tag = "span";
  else if (CONTROLS.includes(tag) || CONTROLS.includes(view.selector)) return "";
  if (!isWebAddress(properties.href)) delete properties.href;
  if (properties.role === "slider")
    Object.assign(properties, { role: "img", "aria-label": `Posts over time. ${properties["aria-valuetext"]}` });
  if (tag === "details" && !classes.includes("folded")) properties.open = "";

  const inside = markup(classes.includes("own") ? asTheSenders(view) : view.children, terms);
  if (!inside && classes.includes("card")) return "";
  tag ||= "div";
  return `<${tag}${attributes(classes, properties)}>${inside}</${tag}>`;
}

/** The page calls a note "yours". A report's reader did not write it, and cannot point at it to see it. */
function asTheSenders({ properties, children }) {
  const [label, ...rest] = children.flat(Infinity);
  if (properties.title) return ["Sender’s note: ", new View("bdi", {}, [properties.title])];
  return [label.replace(/^Your /, "Sender’s "), rest];
}

function attributes(classes, properties) {
  const given = Object.entries(properties).filter(
    ([name, value]) => value != null && value !== false && !INTERACTIVE.test(name),
  );
  const isStyle = ([name]) => name.startsWith("--");
  const style = given.filter(isStyle).map((pair) => pair.join(":"));
  const all = given.filter((pair) => !isStyle(pair));
  if (classes.length) all.push(["class", classes.join(" ")]);
  if (style.length) all.push(["style", style.join(";")]);
  return all.map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
}
