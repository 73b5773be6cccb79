// Fields, named as on the command line.

/** @import {Json} from "./data.js" */

/** @param {Json} value */
export const isContainer = (value) => typeof value === "object" && value !== null;

/** @param {string} pointer */
export const stepsOf = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

/** @param {string[]} steps */
export const pointerOf = (steps) =>
  steps.map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

/**
 * The steps of a pointer, or of a path such as ".spec.containers[0].image".
 * @param {string} text
 */
export function parseField(text) {
  if (text.startsWith("/")) return stepsOf(text.replace(/\/$/, ""));
  return (text.match(/\[[^\]]*\]|[^.[]+/g) ?? []).map((step) => step.replace(/^\[([^=]*)\]$/, "$1"));
}

/** @param {Json[]} list @param {string} step */
function indexIn(list, step) {
  const picked = /^\[([^=]*)=(.*)\]$/s.exec(step);
  return picked ? list.findIndex((item) => item?.[picked[1]] === picked[2]) : /^\d+$/.test(step) ? Number(step) : -1;
}

/** @param {Json} value @param {string} step @returns {Json} */
export function stepInto(value, step) {
  if (!isContainer(value)) return undefined;
  return Array.isArray(value) ? value[indexIn(value, step)] : value[step];
}

/** @param {Json} value @param {string[]} steps @returns {Json} */
export const valueAt = (value, steps) => steps.reduce(stepInto, value);

/**
 * Every way to write a step, since an item of a list goes by its index, its name or its type.
 * @param {Json} parent @param {string} step
 */
export function spellingsOf(parent, step) {
  const index = Array.isArray(parent) ? indexIn(parent, step) : -1;
  if (index < 0) return [step];
  const fields = ["name", "type"].filter((field) => typeof parent[index]?.[field] === "string");
  return [String(index), ...fields.map((field) => `[${field}=${parent[index][field]}]`)];
}

/**
 * With the step to each, in the order of kubectl.
 * @param {Json} value @returns {[string, Json][]}
 */
export function childrenOf(value) {
  if (!isContainer(value)) return [];
  if (!Array.isArray(value))
    return Object.keys(value)
      .sort()
      .map((key) => [key, value[key]]);
  const isDistinct = (/** @type {string} */ field) =>
    value.every((item) => item?.[field] && typeof item[field] === "string") &&
    new Set(value.map((item) => item[field])).size === value.length;
  const field = ["name", "type"].find(isDistinct);
  return value.map((item, index) => [field ? `[${field}=${item[field]}]` : String(index), item]);
}

/** Fields that the API server changes on each write. */
export const BOOKKEEPING = ["managedFields", "resourceVersion", "generation"];

/** @param {string[]} steps */
export const isBookkeeping = (steps) => steps[0] === "metadata" && BOOKKEEPING.includes(steps[1]);

/** @param {Json} object @param {string[]} names @returns {Json} */
export function withoutMetadata(object, names) {
  if (!isContainer(object?.metadata)) return object;
  const metadata = Object.fromEntries(Object.entries(object.metadata).filter(([name]) => !names.includes(name)));
  return { ...object, metadata };
}
