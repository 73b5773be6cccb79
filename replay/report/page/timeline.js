// The timeline: a row for each object, of which only those in view exist.
import { addressOf, go } from "./address.js";
import { drawAxis } from "./axis.js";
import { countUpTo } from "./collections.js";
import { $, el, fill, having, link, pixelsOf, scrollToShow } from "./dom.js";
import { MARK, TONES, drawMarks } from "./marks.js";
import { nameOf, nameTag } from "./words.js";

/** @import {Lane} from "./lanes.js" */
/** @import {Entry} from "./model.js" */
/** @import {Selection} from "./selection.js" */
/** @import {View} from "./view.js" */

const SHORTEST_DRAG = 6;

/** @type {View | undefined} */ let view;
/** @type {Selection | undefined} */ let selection;
let drawnAt = 0;

/** @param {Lane} lane @param {number} place @param {View} shown @returns {Entry | undefined} */
function nearest({ entries }, place, shown) {
  const after = countUpTo(entries, place, shown.placeOf);
  const distance = (/** @type {Entry} */ entry) => Math.abs(shown.placeOf(entry) - place);
  return entries.slice(Math.max(0, after - 1), after + 1).sort((a, b) => distance(a) - distance(b))[0];
}

/** @param {Lane} lane @param {View} shown @param {boolean} isPicked */
function nameLink(lane, shown, isPicked) {
  const { subject, depth, isReference } = lane;
  const name = link(
    {
      object: subject.id,
      nth: "",
      field: "",
      compare: "",
      finding: "",
      tab: subject.versions.length ? "object" : "",
      at: String(subject.entries[countUpTo(subject.entries, shown.to, shown.placeOf) - 1]?.seq ?? ""),
    },
    "lane-name",
    depth > 0 && el("span", "branch", isReference ? "uses " : "└ "),
    nameTag(depth > 0 ? { ...subject.key, namespace: "" } : subject.key),
  );
  name.style.paddingLeft = `${8 + Math.min(depth, 6) * 10}px`;
  const wasUnhealthy = subject.troubles.length + subject.symptoms.length > 0;
  name.classList.toggle("trouble", subject.symptoms.length > 0);
  return having(name, {
    "data-key": subject.id,
    "aria-current": isPicked && "true",
    "aria-label": `${nameOf(subject.key)}${wasUnhealthy ? ", unhealthy at times" : ""}`,
  });
}

function drawLanes() {
  if (!view) return;
  const shown = view;
  const height = pixelsOf("--lane");
  const style = getComputedStyle(document.body);
  const inks = new Map(
    [...Object.keys(TONES), "unhealthy", "text"].map((name) => [name, style.getPropertyValue(`--${name}`)]),
  );
  const look = { width: $("ticks").clientWidth, height: pixelsOf("--plot"), inks };
  drawnAt = $("lanes").scrollTop;
  // One more at each end gives the arrow keys somewhere to go.
  const first = Math.max(0, Math.floor(drawnAt / height) - 1);
  const lanes = shown.lanes.slice(first, first + Math.ceil($("lanes").clientHeight / height) + 2);
  drawAxis(shown, look.width);
  fill(
    $("chart"),
    lanes.map((lane, offset) => {
      const isPicked = lane.subject.id === selection?.subject.lane.id;
      const canvas = el("canvas", "");
      drawMarks(canvas, lane, shown, selection?.entry, look);
      const row = el(
        "div",
        `lane${lane.depth ? "" : " top"}${isPicked ? " picked" : ""}`,
        nameLink(lane, shown, isPicked),
        canvas,
      );
      row.style.top = `${(first + offset) * height}px`;
      return row;
    }),
  );
}

/** @param {View} newView @param {Selection | undefined} newSelection */
export function drawTimeline(newView, newSelection) {
  const id = newSelection?.subject.lane.id;
  const hasMoved = id !== selection?.subject.lane.id;
  [view, selection] = [newView, newSelection];
  const height = pixelsOf("--lane");
  $("chart").style.height = `${view.lanes.length * height}px`;
  const index = hasMoved ? view.lanes.findIndex((lane) => lane.subject.id === id) : -1;
  if (index >= 0) scrollToShow($("lanes"), index * height, height + $("scale").offsetHeight);
  drawLanes();
}

/** @param {View} shown @param {number} x */
function placeAt(shown, x) {
  const { left, width } = $("ticks").getBoundingClientRect();
  return shown.from + ((x - left) / width) * (shown.to - shown.from);
}

export function listenToTimeline() {
  /** @type {number | undefined} */
  let start;
  const lanes = $("lanes");
  const endDrag = () => {
    start = undefined;
    $("drag").hidden = true;
  };
  lanes.onpointerdown = (event) => {
    if (event.button !== 0 || !(event.target instanceof Element) || !event.target.closest("canvas, #ticks")) return;
    start = event.clientX;
    lanes.setPointerCapture(event.pointerId);
  };
  lanes.onpointermove = (event) => {
    if (start === undefined) return;
    const left = Math.min(start, event.clientX) - $("timeline").getBoundingClientRect().left;
    Object.assign($("drag").style, { left: `${left}px`, width: `${Math.abs(event.clientX - start)}px` });
    $("drag").hidden = false;
  };
  lanes.onpointercancel = endDrag;
  lanes.onpointerup = (event) => {
    if (start === undefined || !view) return;
    const [from, to] = [Math.min(start, event.clientX), Math.max(start, event.clientX)];
    endDrag();
    if (to - from >= SHORTEST_DRAG) {
      // With the marks that it touches.
      return view.zoomTo(Math.max(view.from, placeAt(view, from - MARK)), Math.min(view.to, placeAt(view, to + MARK)));
    }
    const lane = view.lanes[Math.floor((event.clientY - $("chart").getBoundingClientRect().top) / pixelsOf("--lane"))];
    const entry =
      event.clientY > $("scale").getBoundingClientRect().bottom && lane && nearest(lane, placeAt(view, to), view);
    if (entry) go(addressOf(entry));
  };
  lanes.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey || !view) return;
      event.preventDefault();
      view.zoom(event.deltaY > 0 ? 1.25 : 0.8, placeAt(view, event.clientX), "wheel");
    },
    { passive: false },
  );
  lanes.onscroll = () => lanes.scrollTop !== drawnAt && drawLanes();
  fill(
    $("legend"),
    Object.entries(TONES).map(([tone, label]) => el("span", tone, `▮ ${label}`)),
    el("span", "", el("span", "swatch"), " unhealthy"),
    el("span", "", "¦ guessed time"),
  );
}
