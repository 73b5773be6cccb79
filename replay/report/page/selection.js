// The object and the moment that the address names.
import { address } from "./address.js";
import { countUpTo, lastUpTo, remembered, seqOf } from "./collections.js";
import { keyOf } from "./model.js";

/** @import {Entry, Model, Subject} from "./model.js" */
/** @import {Source} from "./source.js" */
/**
 * `life` has the subject's versions. For a served page that is not `page`, which has the other objects.
 * `entry` is its last event up to record `seq`, and `version` its last version.
 * @typedef {{source: Source, page: Model, life: Model, subject: Subject, seq: number, entry?: Entry, version?: Entry}} Selection
 */

/** The first finding's cause, or else the last change. @param {Model} model */
function firstShown(model) {
  const seqs = model.data.stories[0]?.steps.flatMap((step) => step.seq ?? []) ?? [];
  const told = seqs.map((seq) => model.entryIn(seq)).find(Boolean);
  return told ?? model.entries.findLast((entry) => entry.changes.length > 0) ?? model.entries.at(-1);
}

/** @type {Map<string, Entry | undefined>} By what the page has loaded. It stays while a log grows. */
const shownFirst = new Map();

/**
 * A text says why there is none.
 * @param {Source} source @param {Model} page @param {string} id @param {string} when @returns {Selection | string}
 */
export function selectionOf(source, page, id, when) {
  if (when && Number.isNaN(page.seqAt(when)))
    return `"${when}" is neither a record's number nor a time such as 2026-01-31T09:30:00Z.`;
  const life = source.lifeOf(page.subjects.get(id)?.key ?? keyOf(id), when);
  if (typeof life === "string") return life;
  const subject = life.subjects.get(id) ?? page.subjects.get(id);
  if (!subject) return `This page has no ${id}.`;
  const seq = when ? life.seqAt(when) : life.end;
  const own = subject.entries[countUpTo(subject.entries, seq - 1, seqOf) + (Number(address.nth) || 0)];
  const earlier = life.earlier.find((entry) => entry.seq === seq && entry.subject.id === id);
  const entry = earlier ?? (own?.seq === seq ? own : lastUpTo(subject.entries, seq));
  return {
    source,
    page,
    life,
    subject,
    seq,
    entry,
    version: earlier?.state ? earlier : lastUpTo(subject.versions, seq),
  };
}

/** @param {Source} source @param {Model} page @returns {Selection | string} */
export function selected(source, page) {
  const { object, at = "" } = address;
  if (object) return selectionOf(source, page, object, at);
  const first = remembered(shownFirst, [address.in, address.scope, address.until].join(), () => firstShown(page));
  const entry = at ? (page.entryIn(page.seqAt(at)) ?? lastUpTo(page.entries, page.seqAt(at))) : first;
  if (!entry) return at ? `This page has no event at or before ${at}.` : "There are no events.";
  return selectionOf(source, page, entry.subject.id, at || String(entry.seq));
}
