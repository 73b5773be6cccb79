// All text from the history goes into text nodes, never into markup.
import { address, fragmentOf, go } from "./address.js";

/** @import {Address} from "./address.js" */
/** @typedef {Node | string | undefined | false} Child */

/** Control and direction characters become escapes. @param {string} text */
export const printable = (text) =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const $input = (id) => /** @type {HTMLInputElement} */ ($(id));

/** @param {Child[]} children */
const nodesOf = (children) => children.flatMap((child) => (typeof child === "string" ? printable(child) : child || []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...(Child | Child[])} children
 */
export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of nodesOf(children.flat())) node.append(child);
  return node;
}

/** @template {HTMLElement} T @param {T} node @param {Record<string, string | false | undefined>} attributes */
export function having(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, printable(value));
  return node;
}

/**
 * Replaces the children. The focus goes to the new one with the same `data-key`, or else to the box.
 * @param {HTMLElement} box @param {...(Child | Child[])} children
 */
export function fill(box, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused instanceof HTMLElement && focused !== box && box.contains(focused);
  box.replaceChildren(...nodesOf(children.flat()));
  for (const group of box.matches("[data-arrows]") ? [box] : box.querySelectorAll("[data-arrows]")) setTabStop(group);
  if (!hadFocus) return;
  const same = focused.dataset.key && box.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  (same instanceof HTMLElement ? same : box).focus({ preventScroll: true });
}

/** A long run of links is one stop for Tab. The arrow keys move within it. @param {Element} group */
export function setTabStop(group) {
  const items = [.../** @type {NodeListOf<HTMLElement>} */ (group.querySelectorAll("a[data-key]"))];
  const stop = items.find((item) => item.hasAttribute("aria-current")) ?? items[0];
  for (const item of items) item.tabIndex = item === stop ? 0 : -1;
}

/** @param {Address} patch @param {string} className @param {...(Child | Child[])} children */
export function link(patch, className, ...children) {
  const anchor = el("a", className, ...children);
  // The rest of the address may have changed since it was drawn.
  anchor.onpointerenter = anchor.onfocus = () => (anchor.href = fragmentOf({ ...address, ...patch }));
  anchor.href = fragmentOf({ ...address, ...patch });
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(patch);
  };
  return anchor;
}

/** Scrolls to the details, unless they are in view. */
export function showDetails() {
  const { top } = $("details").getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) $("details").scrollIntoView();
}

/**
 * A link that also takes the reader to the details.
 * @param {Address} patch
 * @param {string} className
 * @param {...(Child | Child[])} children
 */
export function detailsLink(patch, className, ...children) {
  const anchor = link(patch, className, ...children);
  anchor.addEventListener("click", (event) => {
    if (!event.defaultPrevented) return;
    showDetails();
    $("details").focus({ preventScroll: true });
  });
  return anchor;
}

/** @param {string} label @param {(button: HTMLButtonElement) => void} action */
export function button(label, action) {
  const node = having(el("button", "", label), { type: "button", "data-key": label });
  node.onclick = () => action(node);
  return node;
}

/**
 * Where the browser keeps its clipboard closed, the text is shown instead.
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
  return button(label, async (node) => {
    try {
      await navigator.clipboard.writeText(text());
      node.textContent = "Copied";
      node.onblur = () => (node.textContent = label);
    } catch {
      const box = having(el("textarea", "", text()), { readonly: "true", "aria-label": "Text to copy" });
      node.parentElement?.after(box);
      box.select();
      box.focus();
      box.onblur = () => box.remove();
    }
  });
}

/** @param {string} name A length that page.css sets. */
export const pixelsOf = (name) => parseFloat(getComputedStyle(document.body).getPropertyValue(name));

/** What is far away comes to the upper part. @param {HTMLElement} box @param {number} top @param {number} height */
export function scrollToShow(box, top, height) {
  const nearest = Math.max(Math.min(box.scrollTop, top), top + height - box.clientHeight);
  box.scrollTop = Math.abs(nearest - box.scrollTop) > 2 * height ? top - box.clientHeight / 4 : nearest;
}
