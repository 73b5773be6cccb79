// Draws one row of the timeline. Its cost is bound by its width, and not by its events.
import { countUpTo } from "./collections.js";

/** @import {Lane} from "./lanes.js" */
/** @import {Entry, Span} from "./model.js" */
/** @import {View} from "./view.js" */

/** Later tones are drawn over earlier ones. */
export const TONES = {
  other: "other",
  change: "changed",
  create: "created",
  reckon: "by reckon",
  wait: "waiting, warning or gap",
  trouble: "deleted or refused",
};
export const MARK = 3;

/**
 * Visits the items from `first` on, but only one of those that share a mark.
 * @template T @param {T[]} items @param {number} first @param {(item: T) => number} placeOf
 * @param {View} view @param {number} scale @param {(item: T) => void} visit
 */
function forEachVisible(items, first, placeOf, view, scale, visit) {
  for (let i = first; i < items.length && placeOf(items[i]) <= view.to; ) {
    visit(items[i]);
    const limit = placeOf(items[i]) + MARK / scale;
    // The last of a crowd may reach further than the first.
    i =
      i + 1 < items.length && placeOf(items[i + 1]) <= limit
        ? Math.max(i + 1, countUpTo(items, limit, placeOf) - 1)
        : i + 1;
  }
}

/**
 * @param {HTMLCanvasElement} canvas @param {Lane} lane @param {View} view @param {Entry | undefined} picked
 * @param {{width: number, height: number, inks: Map<string, string>}} look
 */
export function drawMarks(canvas, lane, view, picked, { width, height, inks }) {
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const scale = width / (view.to - view.from);
  const xOf = (/** @type {number} */ place) =>
    Math.round(Math.max(0, Math.min(width - MARK, (place - view.from) * scale)));

  pen.fillStyle = inks.get("unhealthy") ?? "";
  const band = (/** @type {Span} */ span) => {
    const [from, to] = [view.placeOf(span.from), span.to ? view.placeOf(span.to) : Infinity];
    if (to >= view.from && from <= view.to) pen.fillRect(xOf(from), 1, xOf(to) - xOf(from) + MARK, height - 2);
  };
  const { troubles, symptoms } = lane.subject;
  const startOf = (/** @type {Span} */ span) => view.placeOf(span.from);
  forEachVisible(troubles, Math.max(0, countUpTo(troubles, view.from, startOf) - 1), startOf, view, scale, band);
  symptoms.forEach(band);

  if (!lane.byTone.size) {
    for (const tone of Object.keys(TONES)) lane.byTone.set(tone, []);
    for (const entry of lane.entries) lane.byTone.get(entry.tone)?.push(entry);
  }
  for (const [tone, entries] of lane.byTone) {
    pen.fillStyle = inks.get(tone) ?? "";
    forEachVisible(entries, countUpTo(entries, view.from - 1, view.placeOf), view.placeOf, view, scale, (entry) => {
      const x = xOf(view.placeOf(entry));
      pen.fillRect(x, 4, MARK, height - 8);
      if (entry.guessed) pen.clearRect(x, height / 2 - 2, MARK, 4);
    });
  }
  if (picked?.subject.lane.id !== lane.subject.id || view.placeOf(picked) < view.from || view.placeOf(picked) > view.to)
    return;
  pen.strokeStyle = inks.get("text") ?? "";
  pen.strokeRect(xOf(view.placeOf(picked)) - 2.5, 1.5, MARK + 5, height - 3);
}
