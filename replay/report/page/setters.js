// Who set a field of an object, and when.
import { countUpTo, remembered, seqOf } from "./collections.js";
import { isBookkeeping, isContainer, pointerOf, spellingsOf, stepInto, stepsOf, valueAt } from "./pointer.js";

/** @import {Change, Json} from "./data.js" */
/** @import {Entry} from "./model.js" */
/**
 * @typedef {{seq: number, entry: Entry, change: Change}} Setting
 * @typedef {{settings: Setting[], children: Map<string, Branch>}} Branch
 */

const MOST_SETTINGS_PASSED = 2000;

/** @returns {Branch} */
const newBranch = () => ({ settings: [], children: new Map() });

/** @param {Branch} branch @returns {Branch[]} */
const withDescendants = (branch) => [branch, ...[...branch.children.values()].flatMap(withDescendants)];

/** One object's changes, by field. */
export class FieldIndex {
  #root = newBranch();
  /** @type {Map<string, Branch>} */ #byPointer = new Map();

  /** @param {Entry} entry */
  add(entry) {
    for (const change of entry.changes) {
      const branch = remembered(this.#byPointer, change.pointer, () =>
        stepsOf(change.pointer).reduce((parent, step) => remembered(parent.children, step, newBranch), this.#root),
      );
      branch.settings.push({ seq: entry.seq, entry, change });
    }
  }

  /**
   * The changes to a field of `object` or to its parts, from record `seq` back. That of a parent is cut down to it.
   * @param {Json} object @param {string[]} steps @param {number} seq @returns {Generator<Setting>}
   */
  *changesTo(object, steps, seq) {
    if (isBookkeeping(steps)) return;
    /** @type {{settings: Setting[], depth: number, left: number}[]} */
    const cursors = [];
    let branches = [this.#root];
    for (let depth = 0, parent = object; depth <= steps.length; parent = stepInto(parent, steps[depth++] ?? "")) {
      for (const { settings } of depth === steps.length ? branches.flatMap(withDescendants) : branches) {
        if (settings.length) cursors.push({ settings, depth, left: countUpTo(settings, seq, seqOf) });
      }
      const spellings = depth < steps.length && branches.length ? spellingsOf(parent, steps[depth]) : [];
      branches = branches.flatMap((branch) => spellings.flatMap((step) => branch.children.get(step) ?? []));
    }
    for (let passed = 0; passed < MOST_SETTINGS_PASSED; passed++) {
      const nextOf = (/** @type {(typeof cursors)[0]} */ cursor) => cursor.settings[cursor.left - 1]?.seq ?? -1;
      const newest = cursors.reduce((best, cursor) => (nextOf(cursor) > nextOf(best) ? cursor : best), cursors[0]);
      if (!newest?.left) return;
      const setting = newest.settings[--newest.left];
      const rest = steps.slice(newest.depth);
      const [before, after] = [valueAt(setting.change.before, rest), valueAt(setting.change.after, rest)];
      if (!rest.length) yield setting;
      else if (before !== after)
        yield { ...setting, change: { ...setting.change, pointer: pointerOf(steps), before, after } };
    }
  }
}

/** @param {Json} fields A list's fieldsV1. @param {Json} item */
function fieldsOfItem(fields, item) {
  const isIt = (/** @type {string} */ name) => {
    try {
      const key = JSON.parse(name.slice(2));
      return name.startsWith("k:") ? Object.keys(key).every((part) => item?.[part] === key[part]) : key === item;
    } catch {
      return false;
    }
  };
  return (
    fields[`k:${JSON.stringify({ name: item?.name }, (_, part) => (typeof part === "bigint" ? "" : part))}`] ??
    fields[Object.keys(fields).find(isIt) ?? ""]
  );
}

/** @param {Json} fields */
function isEmpty(fields) {
  for (const name in fields) if (name) return false;
  return true;
}

/**
 * The field managers that own a field, by managedFields.
 * @param {Json} object
 * @param {string[]} steps
 * @returns {string[]}
 */
export function managersOf(object, steps) {
  const claimOf = (/** @type {Json} */ fields) => {
    let value = object;
    for (const step of steps) {
      if (!isContainer(fields)) return "none";
      if (isEmpty(fields)) return value === object ? "none" : "parent";
      const child = stepInto(value, step);
      fields = Array.isArray(value) ? fieldsOfItem(fields, child) : fields[`f:${step}`];
      value = child;
    }
    return fields === undefined ? "none" : "field";
  };
  const entries = object?.metadata?.managedFields;
  if (!Array.isArray(entries)) return [];
  const claims = entries.map((entry) => entry?.manager && claimOf(entry.fieldsV1));
  // An empty set owns a list or an atomic map whole. It is also what remains when others have taken all of a map.
  const best = claims.includes("field") ? "field" : "parent";
  return [...new Set(entries.filter((_, index) => claims[index] === best).map((entry) => String(entry.manager)))];
}

/** Who made one of an event's changes, if that is known. @param {Setting} setting */
export const authorOf = ({ entry, change }) => (entry.decision ? entry.author : change.author);

/**
 * Without a record of the write, only managedFields can tell, and `entry` is undefined.
 * @param {Entry} version @param {string[]} steps @returns {{author: string, entry?: Entry}}
 */
export function setterOf(version, steps) {
  const [setting] = version.subject.fields.changesTo(version.object, steps, version.seq);
  const entry = setting?.entry;
  if (entry?.event === "updated" || entry?.event === "deleting")
    return { author: authorOf(setting)?.text ?? "", entry };
  const isCreation = entry?.event === "created" || (entry?.event === "replaced" && !entry.listed);
  const isByOne = entry?.decision || (entry?.event === "created" && entry.author?.user);
  if (isByOne) return { author: entry.author?.text ?? "", entry };
  return {
    author: managersOf(entry?.object ?? version.object, steps).join(", "),
    entry: isCreation ? entry : undefined,
  };
}
