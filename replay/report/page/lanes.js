// The timeline's rows: each object under its owner, or under the one workload that uses it.
import { remembered } from "./collections.js";
import { nameOf } from "./words.js";

/** @import {Entry, Model, Subject} from "./model.js" */
/**
 * @typedef {{subject: Subject, depth: number, isReference: boolean, entries: Entry[], byTone: Map<string, Entry[]>}}
 * Lane
 */

const DEEPEST = 16;

export class Grouping {
  /** @type {Map<Subject, Subject>} */ #parents = new Map();
  /** @type {Set<Subject>} */ #references = new Set();
  /** @type {Subject[]} Each before what is under it. */ #order = [];

  /** @param {Model} model */
  constructor(model) {
    for (const subject of [...model.subjects.values()]) {
      const owner = subject.stateNear(Infinity)?.owners?.[0];
      if (owner) this.#adopt(model.target(owner), subject);
    }
    const subjects = [...model.subjects.values()];
    const users = subjects.map((subject) => new Set([...subject.referrers].map((user) => this.#line(user).pop())));
    subjects.forEach((subject, index) => {
      const [user, another] = users[index];
      if (user && !another && subject.key.namespace && !this.#parents.has(subject) && this.#adopt(user, subject)) {
        this.#references.add(subject);
      }
    });
    this.#sort(subjects);
  }

  /** @param {Entry[]} entries @param {Subject[]} also Shown even without an event. @returns {Lane[]} */
  lanesOf(entries, also) {
    /** @type {Map<Subject, Lane>} */
    const lanes = new Map();
    /** @param {Subject} subject @returns {Lane} */
    const laneOf = (subject) =>
      lanes.get(subject) ??
      remembered(lanes, subject, () => {
        const parent = this.#parents.get(subject);
        const depth = parent ? laneOf(parent).depth + 1 : 0;
        return { subject, depth, isReference: this.#references.has(subject), entries: [], byTone: new Map() };
      });
    also.forEach(laneOf);
    for (const entry of entries) laneOf(entry.subject.lane).entries.push(entry);
    return this.#order.flatMap((subject) => lanes.get(subject) ?? []);
  }

  /** It, and all above it. @param {Subject} subject */
  #line(subject) {
    const line = [];
    for (let at = /** @type {Subject | undefined} */ (subject); at; at = this.#parents.get(at)) line.push(at);
    return line;
  }

  /** @param {Subject} parent @param {Subject} child */
  #adopt(parent, child) {
    const line = this.#line(parent);
    return line.length < DEEPEST && !line.includes(child) && this.#parents.set(child, parent);
  }

  /** Families with findings come first, and then those that were unhealthy. @param {Subject[]} subjects */
  #sort(subjects) {
    /** @type {Map<Subject, number>} */
    const ranks = new Map();
    /** @type {Map<Subject | undefined, Subject[]>} */
    const under = new Map();
    const names = new Map(subjects.map((subject) => [subject, `${subject.key.kind ? "" : "~"}${nameOf(subject.key)}`]));
    for (const subject of subjects) {
      remembered(under, this.#parents.get(subject), () => []).push(subject);
      const rank = subject.symptoms.length ? 3 : subject.troubles.length ? (subject.troubles.at(-1)?.to ? 1 : 2) : 0;
      for (const above of this.#line(subject)) ranks.set(above, Math.max(rank, ranks.get(above) ?? 0));
    }
    /** @param {Subject} subject */
    const rankOf = (subject) => (this.#references.has(subject) ? 4 : (ranks.get(subject) ?? 0));
    /** @param {Subject | undefined} parent */
    const visit = (parent) => {
      const children = under.get(parent) ?? [];
      children.sort((a, b) => rankOf(b) - rankOf(a) || (String(names.get(a)) < String(names.get(b)) ? -1 : 1));
      for (const child of children) {
        this.#order.push(child);
        visit(child);
      }
    };
    visit(undefined);
  }
}
