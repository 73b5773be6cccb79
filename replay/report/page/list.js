// The list of events, of which only those in view exist.
import { addressOf, go } from "./address.js";
import { countUpTo, seqOf } from "./collections.js";
import { $, el, fill, having, pixelsOf, scrollToShow, showDetails } from "./dom.js";
import { GUESS_NOTE, iso, nameTag, shortChange, shortPointer } from "./words.js";

/** @import {Entry} from "./model.js" */
/** @import {View} from "./view.js" */

/** @type {View | undefined} */ let view;
/** @type {Entry | undefined} */ let picked;
let drawnAt = 0;
let withDates = false;
let hasGuesses = false;

/** Its index in `entries`, or that of the one before it plus a half. @param {Entry[]} entries @param {Entry} entry */
function positionIn(entries, entry) {
  let index = countUpTo(entries, entry.seq - 1, seqOf);
  const isIt = (/** @type {Entry} */ other) => other.subject.id === entry.subject.id && other.nth === entry.nth;
  while (entries[index]?.seq === entry.seq && !isIt(entries[index])) index++;
  return entries[index]?.seq === entry.seq ? index : index - 0.5;
}

/** @param {Entry} entry */
function detailOf({ text, changes }) {
  const change = changes.find(({ pointer }) => /^\/(spec|data)\//.test(pointer)) ?? changes[0];
  const others = changes.length > 1 ? ` and ${changes.length - 1} more` : "";
  return [text.slice(0, 300), change?.pointer && `${shortPointer(change.pointer)}: ${shortChange(change, 32)}${others}`]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Entry} entry @param {number} position @param {number} count */
function rowOf(entry, position, count) {
  const time = entry.time
    ? `${entry.guessed ? "~" : ""}${iso(entry.time).slice(withDates ? 0 : 11, 19)}`
    : `#${entry.seq}`;
  const row = el(
    "div",
    "row",
    el("span", "time", time),
    " ",
    el("span", `event ${entry.tone}`, entry.result ?? entry.event),
    " ",
    el("span", "author", entry.author?.text),
    " ",
    nameTag(entry.subject.key),
    " ",
    el("span", "detail", detailOf(entry)),
  );
  row.id = `row-${position}`;
  row.onclick = () => {
    go(addressOf(entry));
    showDetails();
  };
  return having(row, { role: "option", "aria-posinset": String(position + 1), "aria-setsize": String(count) });
}

function drawRows() {
  if (!view) return;
  const [start, end] = view.listed;
  const height = pixelsOf("--row");
  drawnAt = $("events").scrollTop;
  const first = Math.floor(drawnAt / height);
  const visible = view.matching.slice(
    start + first,
    Math.min(end, start + first + Math.ceil($("events").clientHeight / height) + 1),
  );
  const position = picked ? positionIn(view.matching, picked) - start : -1;
  $("events").removeAttribute("aria-activedescendant");
  fill(
    $("rows"),
    visible.map((entry, offset) => {
      const row = rowOf(entry, first + offset, end - start);
      row.style.top = `${(first + offset) * height}px`;
      row.setAttribute("aria-selected", String(first + offset === position));
      if (first + offset === position) $("events").setAttribute("aria-activedescendant", row.id);
      return row;
    }),
    start === end &&
      el("p", "empty", view.model.entries.length ? "No event matches. Reset shows them all." : "There are no events."),
  );
}

/** @param {View} newView @param {Entry | undefined} newPicked */
export function drawList(newView, newPicked) {
  const { entries, isTimed } = newView.model;
  const days = [entries[0], entries.at(-1)].map((end) => iso(end?.clock ?? 0).slice(0, 10));
  const isNewData = newView !== view;
  if (isNewData) hasGuesses = entries.some((entry) => entry.guessed);
  withDates = days[0] !== days[1];
  // A reader who has scrolled away stays there while a log grows.
  const keepsPlace = isNewData && picked && picked.seq === newPicked?.seq;
  [view, picked] = [newView, newPicked];
  const [start, end] = view.listed;
  fill($("count"), `${(end - start).toLocaleString("en")} of ${entries.length.toLocaleString("en")}`);
  fill(
    $("zone"),
    isTimed && [withDates ? "UTC" : `${days[0]}, UTC`, hasGuesses && GUESS_NOTE].filter(Boolean).join(". "),
  );
  const height = pixelsOf("--row");
  $("rows").style.height = `${(end - start) * height}px`;
  const index = picked && !keepsPlace ? Math.floor(positionIn(view.matching, picked)) : -1;
  if (index >= start && index < end) scrollToShow($("events"), (index - start) * height, height);
  drawRows();
}

/** Picks a later or an earlier event. @param {number} by @param {Entry[]} [among] By default, those in the list. */
export function pickNext(by, among) {
  if (!view) return;
  const [start, end] = among ? [0, among.length] : view.listed;
  const entries = among ?? view.matching;
  const position = picked ? positionIn(entries, picked) : start - 0.5;
  const index = Math.max(start, Math.min(end - 1, (by > 0 ? Math.floor(position) : Math.ceil(position)) + by));
  if (start < end) go(addressOf(entries[index]), "step");
}

export function listenToList() {
  // A scroll of its own is reported late, when new rows would lose a click that has begun.
  $("events").onscroll = () => $("events").scrollTop !== drawnAt && drawRows();
}
