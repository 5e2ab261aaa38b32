// A small virtual DOM. It changes the document only where the description differs, so a selection, the focus
// and a click all survive a refresh. Strings only ever become text nodes, so a post cannot inject markup.

const SVG = "http://www.w3.org/2000/svg";

export class View {
  constructor(selector, properties, children) {
    Object.assign(this, { selector, properties, children });
  }
}

/**
 * `h("a.quiet", { href }, "text", child)`. Properties are optional, and empty children are skipped.
 * Give the rows of a list a `key`, so that each keeps its element when the order changes.
 * A field's `prefill` is like its `value`, but never replaces what the reader has typed.
 */
export function h(selector, ...rest) {
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  return new View(selector, properties, rest);
}

let draw;
let isScheduled = false;

export function mount(root, describe, afterwards) {
  draw = () => {
    isScheduled = false;
    patchChildren(root, [describe()]);
    afterwards();
  };
  redraw();
}

export function redraw() {
  if (!isScheduled) queueMicrotask(draw);
  isScheduled = true;
}

/** For each node, its `{ key, properties }` as last described. */
const described = new WeakMap();

function patchChildren(parent, children) {
  const views = keyed(children);
  const nodes = new Map();
  for (const node of [...parent.childNodes]) {
    const key = described.get(node)?.key;
    if (views.has(key)) nodes.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, view] of views) {
    const node = nodes.get(key) ?? create(view, parent);
    patch(node, key, view);
    // A node that is moved loses focus and selection, so the others move around it.
    if (node === next || (follows(node, next) && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Without a key, a child is known by its selector and by how many like it came before. */
function keyed(children) {
  const [views, counts] = [new Map(), new Map()];
  for (const child of children.flat(Infinity)) {
    if (child == null || child === false || child === "") continue;
    const name = child instanceof View ? `${child.selector} ${child.properties.key ?? ""}` : "";
    counts.set(name, (counts.get(name) ?? 0) + 1);
    views.set(`${counts.get(name)} ${name}`, child);
  }
  return views;
}

function follows(node, other) {
  return node.parentNode && other?.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
}

function isInUse(node) {
  const selection = getSelection();
  return (
    node.contains(document.activeElement) || (!selection.isCollapsed && node.contains(selection.anchorNode))
  );
}

function create(view, parent) {
  if (!(view instanceof View)) return document.createTextNode("");
  const [tag, ...classes] = view.selector.split(".");
  const isSvg = tag === "svg" || parent.namespaceURI === SVG;
  const element = isSvg ? document.createElementNS(SVG, tag) : document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  return element;
}

function patch(node, key, view) {
  const before = described.get(node)?.properties ?? {};
  described.set(node, { key, properties: view.properties });
  if (!(view instanceof View)) {
    if (node.data !== String(view)) node.data = view;
    return;
  }
  patchChildren(node, view.children); // first, since a select needs its options for its value
  for (const name of Object.keys({ ...before, ...view.properties })) {
    if (name === "key" || before[name] === view.properties[name]) continue;
    if (name !== "prefill") set(node, name, view.properties[name]);
    else if (node.value.trim() === (before.prefill ?? "")) node.value = view.properties.prefill;
  }
}

function set(element, name, value) {
  if (name.startsWith("--")) element.style.setProperty(name, value ?? "");
  else if (name.startsWith("on")) element[name] = value;
  else if (name === "value") element.value = value ?? "";
  else if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value);
}
