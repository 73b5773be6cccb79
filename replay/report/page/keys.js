// The keyboard. The keys that scroll a page are taken only within the list, the timeline and runs of links.
import { UNFILTERED, address, go } from "./address.js";
import { TABS } from "./details.js";
import { $, showDetails } from "./dom.js";
import { pickNext } from "./list.js";

/** @import {Selection} from "./selection.js" */
/** @typedef {{selection(): Selection | undefined, zoom(factor: number): void, pan(share: number): void}} Controls */
/** @typedef {Record<string, () => void>} Actions */

/** @param {Controls} controls @returns {Actions} */
function anywhere({ selection, zoom, pan }) {
  const subject = selection()?.subject;
  return {
    "/": () => $("search").focus(),
    j: () => pickNext(1),
    k: () => pickNext(-1),
    "[": () => pickNext(-1, subject?.entries ?? []),
    "]": () => pickNext(1, subject?.entries ?? []),
    o: () => go({ only: address.only ? "" : (subject?.id ?? "") }),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    h: () => pan(-0.25),
    l: () => pan(0.25),
    0: () => go(UNFILTERED),
    ...Object.fromEntries(TABS.map((tab, index) => [index + 1, () => go({ tab: tab.name })])),
  };
}

function enterDetails() {
  showDetails();
  $("details").focus({ preventScroll: true });
}

/** @param {HTMLElement} target @param {Controls} controls @returns {Actions} */
function within(target, { pan }) {
  if (target === $("events")) {
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
    return {
      ...Object.fromEntries(Object.entries(moves).map(([key, by]) => [key, () => pickNext(by)])),
      Enter: enterDetails,
    };
  }
  const items = [
    .../** @type {NodeListOf<HTMLElement>} */ (target.closest("[data-arrows]")?.querySelectorAll("a[data-key]") ?? []),
  ];
  const index = items.indexOf(target);
  if (index < 0) return {};
  /** @param {string} key @param {HTMLElement | undefined} next At either end, the key scrolls again. */
  const move = (key, next) =>
    next && {
      [key]: () => {
        [target.tabIndex, next.tabIndex] = [-1, 0];
        next.focus();
      },
    };
  const panning = $("chart").contains(target) && { ArrowLeft: () => pan(-0.25), ArrowRight: () => pan(0.25) };
  return { ...move("ArrowDown", items[index + 1]), ...move("ArrowUp", items[index - 1]), ...panning };
}

/** @param {Controls} controls */
export function listenToKeys(controls) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(target instanceof HTMLElement) || event.metaKey || event.ctrlKey !== event.altKey) return;
    if (target === $("search") && (key === "Enter" || key === "ArrowDown")) {
      event.preventDefault();
      pickNext(-Infinity);
      return $("events").focus();
    }
    if (target.matches("input:not([type=range]), select, textarea")) return;
    const action = { ...anywhere(controls), ...within(target, controls) }[key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
