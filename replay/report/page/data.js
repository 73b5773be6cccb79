// Reads what pool.cc writes. The types are those of rows.cc, stories.cc and page_data.cc. Times are in milliseconds.

/**
 * @typedef {any} Json Equal values of one pool are identical.
 * @typedef {{kind: string, group?: string, namespace?: string, name?: string, cluster?: string, words?: string}} Key
 * @typedef {{text: string, user?: string, manager?: string}} Author
 * @typedef {{pointer: string, before?: Json, after?: Json, author?: Author}} Change
 * @typedef {{seq: number, controller: string, task: Key, trigger: string, comparedWith: number,
 *            causes: {seq: number, subject: Key, changes: Change[]}[], inputs: string[]}} Decision
 * @typedef {{gone?: true, trouble?: string, owners?: Key[], references?: {subject: Key, relation: string}[],
 *            about?: Key, labels?: Record<string, string>, selector?: Record<string, string>}} State
 * @typedef {{seq: number, time: number, event: string, result?: string, subject?: Key, author?: Author,
 *            finisher?: Author, text: string, changes: Change[], decision?: Decision, guessed?: true, listed?: true,
 *            inferred?: string, state?: State, object?: Json}} Row
 * @typedef {{role: string, subject?: Key, seq?: number, time?: number, text: string, sentence?: string,
 *            change?: Change, inferred?: true, type?: string, firstSeq?: number, ended?: number,
 *            goesOn?: boolean}} Step
 * @typedef {{type: string, subject?: Key, resolved: boolean, steps: Step[], reasons: string[], evidence: Step[],
 *            otherCauses: Step[], otherSymptoms: Step[], missing?: string, undo?: string, next: string}} Story
 * @typedef {{kinds?: string, name?: string, namespace?: string, cluster?: string, from?: string, to?: string}} Scope
 * @typedef {{program: string, source: string, scope: Scope, kinds: Record<string, string[]>, stories: Story[],
 *            findings: number, dropped: number, start: number, hasRecords: boolean, rows: Row[], earlier: Row[],
 *            before: Pick<Row, "subject" | "state" | "object">[],
 *            window?: {first: number, last: number, end: number, step: number}}} Data
 */

// With no prototype above it, a key such as "__proto__" is a key like any other.
const BARE = Object.create(null);

/** @param {string} json @returns {Data} */
export function readPool(json) {
  /** @type {Json[]} */
  const pool = JSON.parse(json);
  for (let i = 0; i < pool.length; i++) {
    const item = pool[i];
    if (item === null || typeof item !== "object") continue;
    if (!Array.isArray(item)) {
      pool[i] = item.integer ? BigInt(item.integer) : item.text.map((/** @type {number} */ at) => pool[at]).join("");
    } else if (item[0] < 0) {
      const keys = pool[-1 - item[0]];
      pool[i] = Object.create(BARE);
      for (let k = 0; k < keys.length; k++) pool[i][keys[k]] = pool[item[k + 1]];
    } else {
      for (let k = 0; k < item.length; k++) item[k] = pool[item[k]];
    }
  }
  return pool.at(-1);
}
