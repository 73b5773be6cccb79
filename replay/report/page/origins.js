// The change that another controller probably reacted to. No history records this, so it is shown as inferred.
import { countUpTo, seqOf } from "./collections.js";
import { parseTime } from "./model.js";
import { isContainer } from "./pointer.js";

/** @import {Author, Change} from "./data.js" */
/** @import {Entry, Model, Subject} from "./model.js" */
/** @typedef {{entry: Entry, reason: string, changes: Change[]}} Origin */

const PROMPT_MS = 30_000;
const SLOWEST_MS = 600_000;
const MOST_EVENTS_SEARCHED = 200;

/** People do not react. @param {Author | undefined} author */
const mayBeProgram = (author) =>
  author?.user ? author.user.startsWith("system:") : !/^(kubectl|helm)/.test(author?.text ?? "");

/** The latest first. @param {Subject} subject @param {Entry} entry @param {number} span */
function justBefore(subject, entry, span) {
  const end = countUpTo(subject.entries, entry.seq - 1, seqOf);
  const recent = subject.entries.slice(Math.max(0, end - MOST_EVENTS_SEARCHED), end);
  return recent.filter((other) => other.state && entry.time - other.time <= span).reverse();
}

/** Times, truths and small numbers are the same by chance too often. @param {Change} change @param {Change} other */
function copies({ pointer, after }, other) {
  if (after !== other.after || after === undefined || isContainer(after) || /\/conditions\//.test(pointer))
    return false;
  if (typeof after !== "string")
    return pointer.startsWith("/spec/") && pointer.split("/").pop() === other.pointer.split("/").pop();
  return after.length > 2 && !/^(true|false|unknown)$|<masked/i.test(after) && Number.isNaN(parseTime(after));
}

/** @param {Entry} entry @param {Change[]} changes @param {Subject[]} sources @returns {Origin | undefined} */
function sameValue(entry, changes, sources) {
  /** @type {Origin | undefined} */
  let latest;
  for (const other of sources.flatMap((source) => justBefore(source, entry, SLOWEST_MS))) {
    if (
      other.seq <= (latest?.entry.seq ?? 0) ||
      (other.subject === entry.subject && other.author?.text === entry.author?.text)
    )
      continue;
    // To set a field back is to react to the change in between, and not to the one before that.
    const isSource = (/** @type {Change} */ earlier) =>
      changes.some(
        (change) => copies(change, earlier) && (other.subject !== entry.subject || change.pointer !== earlier.pointer),
      );
    const found = other.changes.slice(0, MOST_EVENTS_SEARCHED).filter(isSource);
    if (found.length) latest = { entry: other, reason: "the same value was set just before", changes: found };
  }
  return latest;
}

/** @param {Entry} entry @param {Change[]} changes @param {Subject[]} owners @returns {Origin | undefined} */
function ownersChange(entry, changes, owners) {
  const isEnd = (/** @type {Entry} */ { event }) => event === "deleted" || event === "deleting";
  const isSpec = (/** @type {Change} */ { pointer }) => pointer === "" || pointer.startsWith("/spec");
  for (const owner of owners) {
    const [last] = justBefore(owner, entry, SLOWEST_MS);
    if (isEnd(entry) && last && isEnd(last)) return { entry: last, reason: "it went with its owner", changes: [] };
    const isWitnessed = entry.event !== "seen" && (isEnd(entry) || changes.some(isSpec));
    const other =
      isWitnessed &&
      justBefore(owner, entry, PROMPT_MS).find((one) => one.event !== "seen" && one.changes.some(isSpec));
    if (other)
      return { entry: other, reason: "its owner was written just before", changes: other.changes.filter(isSpec) };
  }
  return undefined;
}

/** @param {Model} page @param {Entry} entry @param {Change[]} changes Those of its changes that are in question. */
export function originOf(page, entry, changes) {
  if (!entry.state || !mayBeProgram(entry.author)) return undefined;
  const state = entry.subject.stateNear(entry.seq);
  const owners = (state?.owners ?? []).map((owner) => page.target(owner));
  const references = (state?.references ?? []).map((reference) => page.target(reference.subject));
  const some = changes.slice(0, MOST_EVENTS_SEARCHED);
  return sameValue(entry, some, [entry.subject, ...owners, ...references]) ?? ownersChange(entry, some, owners);
}
