// Builds and updates elements. Strings always become text nodes, never markup.

const SVG = "http://www.w3.org/2000/svg";
const HANDLERS = ["onclick", "oninput", "onchange", "onkeydown", "onsubmit", "ontoggle", "onclose"];
// These are the control characters, and the invisible ones that reorder a line.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const spelt = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";
const asNode = (child) => (child instanceof Node ? child : new Text(String(child).replace(UNSEEN, spelt)));
const nodes = (children) => children.flat(Infinity).filter(isShown).map(asNode);

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) element.setAttribute("class", classes.filter(Boolean).join(" "));
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** Builds an element, as in `h("a.button", {href}, "text")`. The attributes may be left out. */
export const h = (selector, ...children) => build((tag) => document.createElement(tag), selector, children);
export const svg = (selector, ...children) =>
  build((tag) => document.createElementNS(SVG, tag), selector, children);

export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const node of nodes(children)) parent.append(node);
}

/** Like `fill`, but reuses existing nodes, which keeps the focus, the selection and the scroll position. */
export function paint(parent, ...children) {
  const wanted = nodes(children);
  const present = [...parent.childNodes];
  wanted.forEach((node, place) => (present[place] ? morph(present[place], node) : parent.append(node)));
  for (const node of present.slice(wanted.length)) node.remove();
}

function morph(old, fresh) {
  if (old === fresh) return;
  if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key)
    return old.replaceWith(fresh);
  if (old instanceof Text) return void (old.data === fresh.data || (old.data = fresh.data));
  for (const name of HANDLERS) if (old[name] || fresh[name]) old[name] = fresh[name];
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  paint(old, [...fresh.childNodes]);
}
