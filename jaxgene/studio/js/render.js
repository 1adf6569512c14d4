// A screen describes itself anew at every change, and this makes the page match the description.
// Elements are kept from one time to the next, so the focus, a drag and the scroll position are too.

/** @typedef {{tag: string, attributes: Record<string, any>, children: any[]}} Description */

/**
 * A child is a description, a text, an element of the page, or a list of those. A false one is left out.
 * `key` names an element among its siblings, and `made` is called with it once it is on the page.
 * @type {(tag: string, attributes?: Record<string, any>, ...children: any[]) => Description}
 */
export const h = (tag, attributes = {}, ...children) => ({ tag, attributes, children });

/** @type {WeakMap<Node, {attributes: Record<string, any>, nodes: Map<string, any>}>} */
const shown = new WeakMap();
/** The field that is being typed in. Its text is left alone, since "1." and "-" are on their way to numbers. */
let typedIn = null;

export function stopTyping() {
  typedIn = null;
}

const noteTyping = ({ target }) => {
  typedIn = target.matches("[type=text], [type=number]") ? target : null;
};
addEventListener("input", /** @type {any} */ (noteTyping), true);
addEventListener("focusout", stopTyping, true);

/** Each child with its place, which stays the same when a sibling comes or goes. */
const placed = (children, prefix = "") =>
  children.flatMap((child, k) => {
    if (Array.isArray(child)) return placed(child, `${prefix}${k}.`);
    return child || child === 0 ? [[`${prefix}${child.attributes?.key ?? k} ${child.tag ?? typeof child}`, child]] : [];
  });

/** @param {any} element @param {Pick<Description, "attributes" | "children">} description */
export function render(element, { attributes: { key: _, made, value, ...attributes }, children }) {
  const before = shown.get(element) ?? { attributes: {}, nodes: new Map() };
  if (made && !shown.has(element)) queueMicrotask(() => made(element));
  for (const name of Object.keys({ ...before.attributes, ...attributes })) {
    const now = attributes[name];
    if (now === before.attributes[name]) continue;
    if (name.startsWith("on")) element[name] = now;
    else if (now === undefined || (now === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, now);
  }
  const nodes = new Map(placed(children).map(([place, child]) => [place, nodeFor(child, before.nodes.get(place))]));
  const wanted = new Set(nodes.values());
  for (const node of before.nodes.values()) if (!wanted.has(node)) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
  if (value !== undefined && element !== typedIn && element.value !== String(value)) element.value = value;
  shown.set(element, { attributes, nodes });
  return element;
}

function nodeFor(child, old) {
  if (child instanceof Node) return child;
  if (child.tag) return render(old ?? document.createElement(child.tag), child);
  return old?.data === String(child) ? old : new Text(child);
}

/** If the focused control goes away or is disabled, the focus goes to what held it, and not to the page. */
export function keepingFocus(change) {
  const around = [];
  for (let at = document.activeElement; at && at !== document.body; at = at.parentElement) around.push(at);
  change();
  const heir = /** @type {HTMLElement} */ (
    around.find((element) => element.isConnected && !element.matches(":disabled"))
  );
  if (!heir || heir === around[0] || ![document.body, around[0]].includes(document.activeElement)) return;
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}
