// Making elements. A child that is a string is always text, never markup.

/** @param {Element} element @param {Record<string, any>} attributes @param {any[]} children */
function filled(element, attributes, children) {
  element.append(...children.flat(2).filter((child) => child || child === 0));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on") || name === "value") element[name] = value;
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  return element;
}

/** @type {(tag: string, attributes?: Record<string, any>, ...children: any[]) => any} */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {typeof html} */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string) => string} an evolved ID's first four digits, or a written one whole */
export const short = (id) => (/^[0-9a-f]{10}$/.test(id) ? id.slice(0, 4) : id);

/** @type {(number: number) => string} */
export const sphereName = (number) => (number ? `sphere ${number}` : "root");
