// Making elements. Text only ever becomes a text node, so nothing from a run can be markup.
/** @import { Content } from "./types.ts" */

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
export function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  return content ? [content] : [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | undefined>} attributes
 * @param {Content[]} content
 */
export function element(tag, attributes = {}, ...content) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) made.setAttribute(name, value);
  }
  fill(made, content);
  return made;
}

/**
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren(...nodesOf(content));
}

/**
 * @param {Content} label
 * @param {() => void} act
 * @param {Record<string, string | undefined>} attributes
 */
export function button(label, act, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} label
 * @param {(wanted: string) => void} search is given the text, trimmed and in lower case
 */
export function searchBox(label, search) {
  const box = element("input", { type: "search", placeholder: label, "aria-label": label });
  box.addEventListener("input", () => search(box.value.trim().toLowerCase()));
  return box;
}

/** @param {Content[]} content */
export const note = (...content) => element("p", { class: "note" }, content);

export const simulatedBadge = () =>
  element("span", { class: "badge", title: "From a model, and not from hardware" }, "simulated");

/**
 * Nothing without content.
 * @param {string} heading
 * @param {Content[]} content
 */
export const titled = (heading, ...content) =>
  nodesOf(content).length > 0 && element("div", {}, element("h3", {}, heading), content);

/** @param {[label: string, value: Content][]} entries without a value are left out */
export function facts(entries) {
  const items = entries
    .filter(([, value]) => nodesOf(value).length > 0)
    .map(([label, value]) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, value)),
    );
  return items.length > 0 && element("dl", { class: "facts" }, items);
}

/**
 * The first few, and the others on request.
 * @param {string[]} lines
 */
export function shortList(lines, { style = "", most = 6 } = {}) {
  const list = (/** @type {string[]} */ some) =>
    element(
      "ul",
      { class: style },
      some.map((line) => element("li", {}, line)),
    );
  const others = lines.slice(most);
  return [
    lines.length > 0 && list(lines.slice(0, most)),
    others.length > 0 &&
      element("details", {}, element("summary", {}, `${others.length} more`), list(others)),
  ];
}

/**
 * Makes a group of buttons one stop of the Tab key.
 * @param {HTMLElement} group
 * @param {HTMLElement | undefined} target
 */
export function moveFocus(group, target) {
  if (!target) return;
  group.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  target.tabIndex = 0;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}
