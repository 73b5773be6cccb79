// The search box takes the command line's words: KIND/NAME, -n NAMESPACE, a field, an event, or any text.
import { remembered } from "./collections.js";
import { isContainer, parseField, spellingsOf, stepInto, stepsOf, valueAt } from "./pointer.js";
import { nameOf } from "./words.js";

/** @import {Change, Json, Key} from "./data.js" */
/** @import {Entry, Model, Subject} from "./model.js" */
/** @typedef {(entry: Entry) => boolean} Test */

/** @template K @param {(key: K) => boolean} test @returns {(key: K) => boolean} */
function once(test) {
  /** @type {Map<K, boolean>} */
  const known = new Map();
  return (key) => remembered(known, key, () => test(key));
}

/**
 * Whether a word such as "deploy", "deployments.v1.apps" or "po,svc" names the kind.
 * @param {Model} model
 * @param {string} words
 * @param {Key} key
 */
function namesKind(model, words, { kind, group = "" }) {
  const names = [kind.toLowerCase(), ...(model.data.kinds[`${kind.toLowerCase()}${group && "."}${group}`] ?? [])];
  return (
    kind !== "" &&
    words
      .toLowerCase()
      .split(",")
      .some((word) => {
        const [name, ...rest] = word.split(".");
        const given = rest.slice(/^v\d/.test(rest[0]) ? 1 : 0).join(".");
        return word === "all" || (names.includes(name) && (!given || `${group || "core"}.`.startsWith(`${given}.`)));
      })
  );
}

/** @param {Model} model @param {string} kinds @param {(name: string) => boolean} fits @returns {Test | undefined} */
function objectTest(model, kinds, fits) {
  const named = new Set(
    [...model.subjects.values()].filter(({ key }) => fits(key.name ?? "") && namesKind(model, kinds, key)),
  );
  return named.size ? (entry) => named.has(entry.subject) : undefined;
}

/** @param {string[]} field @returns {Test} */
function fieldTest(field) {
  /** @type {Map<string, string[]>} */
  const steps = new Map();
  /** @param {Change} change @param {Json} parent */
  const touches = (change, parent) => {
    const changed = remembered(steps, change.pointer, () => stepsOf(change.pointer));
    for (let depth = 0; depth < Math.min(field.length, changed.length); depth++) {
      if (changed[depth] !== field[depth] && !spellingsOf(parent, changed[depth]).includes(field[depth])) return false;
      parent = stepInto(parent, changed[depth]);
    }
    const rest = field.slice(changed.length);
    return !rest.length || valueAt(change.before, rest) !== valueAt(change.after, rest);
  };
  return (entry) => field.length > 0 && entry.changes.some((change) => touches(change, entry.object));
}

/** @param {Model} model @param {string} word @returns {Test} */
function wordTest(model, word) {
  const lower = word.toLowerCase();
  const slash = word.indexOf("/");
  const [kinds, name] = [word.slice(0, slash), word.slice(slash + 1)];
  // While a name is being typed, its start will do.
  const ofObject =
    slash > 0 &&
    (objectTest(model, kinds, (own) => own === name) ?? objectTest(model, kinds, (own) => own.startsWith(name)));
  if (ofObject) return ofObject;
  /** @type {Test} */
  const isEvent = (entry) => entry.event === lower || entry.result === lower;
  if (model.entries.some(isEvent)) return isEvent;

  const has = (/** @type {string | undefined} */ text) => text !== undefined && text.toLowerCase().includes(lower);
  const inSubject = once((/** @type {Subject} */ { key }) => has(nameOf(key)) || namesKind(model, word, key));
  const inPointer = once((/** @type {string} */ pointer) => has(pointer) || has(stepsOf(pointer).join(".")));
  /** @type {(value: Json) => boolean} */
  const inValue = (value) => (isContainer(value) ? inContainer(value) : value !== undefined && has(String(value)));
  const inContainer = once((/** @type {Json} */ value) =>
    Object.keys(value).some(
      (key) => key !== "managedFields" && ((!Array.isArray(value) && has(key)) || inValue(value[key])),
    ),
  );
  const inField = /[./]/.test(word) ? fieldTest(parseField(word)) : () => false;
  return (entry) =>
    inSubject(entry.subject) ||
    has(entry.event) ||
    has(entry.author?.text) ||
    has(entry.text) ||
    inField(entry) ||
    entry.changes.some(
      (change) =>
        inPointer(change.pointer) || has(change.author?.text) || inValue(change.before) || inValue(change.after),
    );
}

/** An event must pass them all. @param {Model} model @param {string} query @returns {Test[]} */
export function searchTests(model, query) {
  const words = query
    .replace(/(^|\s)(-n|--namespace)=/g, "$1-n ")
    .split(/\s+/)
    .filter(Boolean);
  /** @type {Test[]} */
  const tests = [];
  while (words.length) {
    const [word, next] = words;
    /** @type {Test | undefined} */
    const ofTwo =
      word === "-n" || word === "--namespace"
        ? (entry) => !next || entry.subject.key.namespace === next
        : objectTest(model, word, (name) => name === next);
    if (word !== "--field") tests.push(ofTwo ?? wordTest(model, word));
    words.splice(0, ofTwo ? 2 : 1);
  }
  return tests;
}
