// A page's data, indexed once so that a click costs the same however many events there are.
import { countUpTo, lastUpTo, remembered, seqOf } from "./collections.js";
import { FieldIndex } from "./setters.js";

/** @import {Author, Change, Data, Key, Row, State} from "./data.js" */
/**
 * @typedef {{seq: number, clock: number}} Moment `clock` is the time, except that it never steps back.
 * @typedef {Omit<Row, "subject"> & Moment & {subject: Subject, nth: number, tone: string}} Entry
 * @typedef {{from: Moment, to?: Moment}} Span
 */

/** @param {string} part */
const escaped = (part) => part.replaceAll("%", "%25").replaceAll("/", "%2F");

/** "Deployment.apps/shop/api" @param {Key} key */
const idOf = ({ kind, group, namespace = "", name = "", cluster }) =>
  [group ? `${kind}.${group}` : kind, namespace, name, ...(cluster ? [cluster] : [])].map(escaped).join("/");

/** @param {string} id @returns {Key} */
export function keyOf(id) {
  const [type, namespace, name, cluster] = id
    .split("/")
    .map((part) => part.replaceAll("%2F", "/").replaceAll("%25", "%"));
  const [kind, ...group] = type.split(".");
  return { kind, group: group.join("."), namespace, name, cluster };
}

/** @type {Key} */
const PROCESS = { kind: "", name: "reckon" };
/** @type {Change[]} */
const NO_CHANGES = [];

/** @param {Row} row */
function toneOf({ event, result = event, decision, state, object }) {
  if (state?.about) return object?.type === "Warning" ? "wait" : "other";
  if (["deleted", "error", "refused", "unreadable", "unknown", "call-failed"].includes(result)) return "trouble";
  if (["gap", "waiting", "deleting", "conflict", "throttled", "dropped", "left"].includes(result)) return "wait";
  if (decision) return "reckon";
  if (["created", "replaced", "seen"].includes(result)) return "create";
  return result === "updated" ? "change" : "other";
}

/** An object, a kind of question, or reckon itself. */
export class Subject {
  /** @type {Entry[]} */ entries = [];
  /** @type {Entry[]} Each has a state. Some are no events. */ versions = [];
  /** @type {Span[]} */ troubles = [];
  /** @type {Span[]} */ symptoms = [];
  /** @type {Set<Subject>} These three are of all time. */ children = new Set();
  /** @type {Set<Subject>} */ referrers = new Set();
  /** @type {Set<Subject>} */ events = new Set();
  /** @type {Subject} The row of the timeline: for an Event, that of what it is about. */ lane = this;
  fields = new FieldIndex();

  /** @param {Key} key */
  constructor(key) {
    this.key = key;
    this.id = idOf(key);
  }

  /** @param {number} seq Undefined unless it was there. */
  stateAt(seq) {
    const state = lastUpTo(this.versions, seq)?.state;
    return state?.gone ? undefined : state;
  }

  /** @param {number} seq The state then, or else the last before it went, or else its first. */
  stateNear(seq) {
    const index = Math.max(0, countUpTo(this.versions, seq, seqOf) - 1);
    return (this.versions[index]?.state?.gone ? this.versions[index - 1] : this.versions[index])?.state;
  }
}

/** @type {Map<Author, string[]>} */
const namesByAuthor = new Map();

/** Its user and its field managers. @param {Author | undefined} author */
export function namesOf(author) {
  if (!author) return [];
  return remembered(namesByAuthor, author, () => {
    const names = [...(author.user ? [author.user] : []), ...(author.manager?.split(", ") ?? [])];
    return names.length ? names : [author.text];
  });
}

export class Model {
  /** @type {Map<string, Subject>} */ subjects = new Map();
  /** @type {Entry[]} */ entries = [];
  /** @type {Entry[]} With the versions that are no events. */ moments = [];
  /** @type {Set<Author>} */ authors = new Set();
  /** @type {Map<Key, Subject>} */ #byKey = new Map();

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    namesByAuthor.clear();
    let clock = data.rows.find((row) => row.time)?.time ?? 0;
    this.isTimed = clock > 0;
    for (const row of data.before) {
      this.#add({ ...row, seq: data.start - 1, time: 0, event: "", text: "", changes: NO_CHANGES }, clock);
    }
    for (const row of data.rows) this.moments.push(this.#add(row, (clock = Math.max(clock, row.time))));
    /** Causes from before the first event. They are in no list. */
    this.earlier = data.earlier.map((row) => {
      // What came between it and the first event is unknown, so it must not explain any later version.
      const entry = { ...this.#entry(row, row.time), nth: 0, subject: new Subject(row.subject ?? PROCESS) };
      entry.subject.fields.add(entry);
      return entry;
    });
    this.end = data.window?.end ?? Math.max(this.moments.at(-1)?.seq ?? 0, data.start - 1);
    for (const subject of [...this.subjects.values()]) this.#relate(subject);
    this.#markSymptoms();
  }

  /** @param {Key} [key] */
  subject(key = PROCESS) {
    return remembered(this.#byKey, key, () => remembered(this.subjects, idOf(key), () => new Subject(key)));
  }

  /** What an owner or a reference names. A custom kind may turn out to have no namespaces. @param {Key} key */
  target(key) {
    const named = this.subject(key);
    const isKnown = named.versions.length || named.entries.length;
    return isKnown ? named : (this.subjects.get(idOf({ ...key, namespace: "" })) ?? named);
  }

  /** @param {number} seq @returns {Entry | undefined} */
  entryIn(seq) {
    const entry = this.entries[countUpTo(this.entries, seq - 1, seqOf)];
    return entry?.seq === seq ? entry : this.earlier.find((other) => other.seq === seq);
  }

  /** The record that a number or an RFC 3339 time stands for, or NaN. @param {string} when */
  seqAt(when) {
    if (/^\d+$/.test(when)) return Number(when);
    const time = parseTime(when);
    return Number.isNaN(time) ? NaN : this.momentAt(time).seq;
  }

  /** @param {number} time @returns {Moment} */
  momentAt(time) {
    const last = this.moments[countUpTo(this.moments, time, (entry) => entry.clock) - 1];
    return { seq: last?.seq ?? this.data.start - 1, clock: time };
  }

  /** Whether older records exist that it lacks. */
  get isCut() {
    return this.data.start > (this.data.window?.first ?? 1);
  }

  /** @param {Row} row @param {number} clock @returns {Entry} */
  #entry(row, clock) {
    const { seq, time, event, result, author, finisher, text, changes, decision, guessed, listed, inferred } = row;
    const subject = this.subject(row.subject);
    const previous = subject.entries.at(-1);
    const nth = previous?.seq === seq ? previous.nth + 1 : 0;
    return {
      seq,
      nth,
      time,
      clock,
      event,
      result,
      subject,
      author,
      finisher,
      text,
      changes,
      decision,
      guessed,
      listed,
      inferred,
      state: row.state,
      object: row.object,
      tone: toneOf(row),
    };
  }

  /** @param {Row} row @param {number} clock */
  #add(row, clock) {
    const entry = this.#entry(row, clock);
    const { subject, state } = entry;
    if (entry.event) {
      this.entries.push(entry);
      subject.entries.push(entry);
      for (const author of [entry.author, entry.finisher]) if (author) this.authors.add(author);
      for (const { author } of entry.changes) if (author) this.authors.add(author);
    }
    if (!state) return entry;
    subject.versions.push(entry);
    subject.fields.add(entry);
    const last = subject.troubles.at(-1);
    if (last && !last.to && !state.trouble) last.to = entry;
    if (state.trouble && (!last || last.to)) subject.troubles.push({ from: entry });
    return entry;
  }

  /** @param {Subject} subject */
  #relate(subject) {
    /** @type {State | undefined} */
    let previous;
    for (const { state } of subject.versions) {
      if (!state || state === previous) continue;
      previous = state;
      for (const owner of state.owners ?? []) this.target(owner).children.add(subject);
      for (const reference of state.references ?? []) this.target(reference.subject).referrers.add(subject);
      if (!state.about) continue;
      subject.lane = this.target(state.about);
      subject.lane.events.add(subject);
    }
  }

  #markSymptoms() {
    /** @param {number} [seq] */
    const moment = (seq = 0) => ({ seq, clock: (lastUpTo(this.moments, seq) ?? this.moments[0])?.clock ?? 0 });
    for (const story of this.data.stories) {
      for (const step of [...story.steps.slice(-1), ...story.otherSymptoms]) {
        const to = step.goesOn ? undefined : step.ended ? this.momentAt(step.ended) : moment(step.seq);
        this.subject(step.subject).symptoms.push({ from: moment(step.firstSeq), to });
      }
    }
  }
}

/** RFC 3339, in UTC if it names no zone; or NaN. @param {string} text */
export function parseTime(text) {
  const parts = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d|UTC)?$/i.exec(text.trim());
  return parts ? Date.parse(`${parts[1]}T${parts[2]}${/^[+-]/.test(parts[3] ?? "") ? parts[3] : "Z"}`) : NaN;
}
