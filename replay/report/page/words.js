// Names, times and values as people read them.
import { el, having } from "./dom.js";
import { isContainer } from "./pointer.js";

/** @import {Change, Json, Key} from "./data.js" */
/** @import {Entry, Model} from "./model.js" */

export const GUESS_NOTE = "~ marks a guessed time";
const KEPT_END = 12;
const CONTEXT = 16;
const LONGEST_POINTER = 32;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Key} key */
const pathOf = ({ namespace, name, cluster }) =>
  [namespace, name].filter(Boolean).join("/") + (cluster ? ` @ ${cluster}` : "");

/** @param {Key | undefined} key */
export const nameOf = (key) => (key ? `${key.kind} ${pathOf(key)}`.trim() : "this history");

/** For one line. Names differ at their ends, so a long one loses its middle. @param {Key} key */
export function nameTag(key) {
  const path = [...pathOf(key)];
  const tag = el(
    "span",
    "name",
    el("span", "kind", key.kind && `${key.kind} `),
    el("span", "head", path.slice(0, -KEPT_END).join("")),
    el("span", "", path.slice(-KEPT_END).join("")),
  );
  return having(tag, { title: nameOf(key) });
}

/** "2026-01-31 09:30:00.000" @param {number} time */
export const iso = (time) => new Date(time).toISOString().replace("T", " ").replace("Z", "");

/** @param {{time?: number, guessed?: boolean}} when */
export const timeOf = ({ time, guessed }) => (time ? `${guessed ? "~" : ""}${iso(time).slice(0, 19)} UTC` : "");

/** @param {Entry} entry */
export const momentOf = (entry) =>
  `record ${entry.seq}${entry.time ? `, ${timeOf(entry)}` : ""}${entry.guessed ? " (a guessed time)" : ""}`;

/** What the page was asked to cover, and what it does. @param {Model} model */
export function scopeOf({ data: { scope }, entries, isTimed }) {
  const objects = scope.kinds ? `${scope.kinds}${scope.name ? `/${scope.name}` : ""} in ` : "";
  const place = scope.namespace ? `namespace ${scope.namespace}` : "all namespaces";
  const [first, last] = [entries.find((entry) => entry.time), entries.findLast((entry) => entry.time)];
  const [from, to] =
    isTimed && first && last
      ? [timeOf(first), timeOf(last)]
      : [entries[0], entries.at(-1)].map((end) => end && `record ${end.seq}`);
  return (
    `${objects}${place}${scope.cluster ? ` of cluster ${scope.cluster}` : ""}` +
    ((scope.from ?? from) ? `, from ${scope.from ?? from}` : "") +
    ((scope.to ?? to) ? ` to ${scope.to ?? to}` : "")
  );
}

/** One line of JSON. @param {Json} value @returns {string} */
export function jsonOf(value) {
  if (!isContainer(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(",")}]`;
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${jsonOf(value[key])}`)
    .join(",")}}`;
}

/** @param {string} a @param {string} b */
export function commonStart(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** "before → after". Long values are shown from near where they part. @param {Change} change @param {number} limit */
export function shortChange({ before, after }, limit) {
  const texts = [before, after].map((value) => (value === undefined ? "(none)" : jsonOf(value)));
  const isLong = texts.some((text) => text.length > limit);
  const context = Math.min(CONTEXT, limit >> 2);
  const skipped = isLong ? Math.max(0, commonStart(texts[0], texts[1]) - context) : 0;
  return texts
    .map((text) => {
      const rest = skipped > 1 ? `…${text.slice(skipped)}` : text;
      return rest.length > limit ? `${rest.slice(0, limit - context)}…${rest.slice(-context)}` : rest;
    })
    .join(" → ");
}

/** The end of a pointer, which says the most. @param {string} pointer */
export function shortPointer(pointer) {
  const steps = pointer.split("/");
  if (pointer.length <= LONGEST_POINTER) return pointer;
  const end = steps.slice(-2).join("/");
  return end.length <= LONGEST_POINTER
    ? `…/${end}`
    : `…/${steps[steps.length - 1].replace(/.*~1/, "").slice(-LONGEST_POINTER)}`;
}

/** @param {string} word */
const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {Model} model @param {Key} key @param {string} pointer @param {number} seq */
export function explainCommand({ data }, key, pointer, seq) {
  const at = data.source.startsWith("--live") ? "" : ` --at ${seq}`;
  return `${data.program} explain ${data.source} ${key.words}${pointer ? ` --field ${shellWord(pointer)}` : ""}${at}`;
}
