// The events that the filters let through, and the stretch that the zoom shows.
import { address, go } from "./address.js";
import { countUpTo } from "./collections.js";
import { Grouping } from "./lanes.js";
import { namesOf, parseTime } from "./model.js";
import { searchTests } from "./search.js";

/** @import {Author} from "./data.js" */
/** @import {Lane} from "./lanes.js" */
/** @import {Entry, Model, Moment} from "./model.js" */

const SHORTEST_SPAN = 4;
const MOST_FILTERS_KEPT = 8;

export class View {
  /** @type {Entry[]} */ matching = [];
  /** @type {Lane[]} */ lanes = [];
  /** @type {Map<string, {matching: Entry[], lanes: Lane[]}>} */ #filtered = new Map();
  byTime = false;
  whole = [0, 1];
  from = 0;
  to = 1;
  /** The indexes in `matching` of the first event in the zoom, and of the one after its last. */
  listed = [0, 0];

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.grouping = new Grouping(model);
    const troubled = [...model.subjects.values()].filter(
      (subject) => subject.symptoms.length || subject.troubles.length,
    );
    this.unfiltered = { matching: model.entries, lanes: this.grouping.lanesOf(model.entries, troubled) };
  }

  /** @param {Moment} moment */
  placeOf = (moment) => (this.byTime ? moment.clock : moment.seq);

  /** Follows the address. */
  update() {
    ({ matching: this.matching, lanes: this.lanes } = this.#filter());
    const { entries, isTimed } = this.model;
    this.byTime = isTimed && address.axis !== "record";
    const [first, last] = [entries[0], entries.at(-1)].map((end) => (end ? this.placeOf(end) : 0));
    this.whole = [first, Math.max(last, first + SHORTEST_SPAN)];
    const [from, to] = [address.from, address.to].map((text = "-") => (this.byTime ? parseTime(text) : Number(text)));
    [this.from, this.to] = this.#fitted(Number.isFinite(from) ? from : first, Number.isFinite(to) ? to : this.whole[1]);
    this.listed = [this.from - 1, this.to].map((limit) => countUpTo(this.matching, limit, this.placeOf));
  }

  /** @param {number} from @param {number} to @param {string} [gesture] */
  zoomTo(from, to, gesture) {
    const ends = this.#fitted(from, to);
    const isWhole = ends[0] === this.whole[0] && ends[1] === this.whole[1];
    const texts = ends.map((end) => (isWhole ? "" : this.byTime ? new Date(end).toISOString() : String(end)));
    go({ from: texts[0], to: texts[1] }, gesture);
  }

  /**
   * @param {number} factor
   * @param {number} [fixed] The place that stays where it is, if that is in view.
   * @param {string} [gesture]
   */
  zoom(factor, fixed = NaN, gesture) {
    const centre = fixed >= this.from && fixed <= this.to ? fixed : (this.from + this.to) / 2;
    this.zoomTo(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor, gesture);
  }

  /** @param {number} share */
  pan(share) {
    const step = (this.to - this.from) * share;
    this.zoomTo(this.from + step, this.to + step, "pan");
  }

  /** @param {number} from @param {number} to */
  #fitted(from, to) {
    const [first, last] = this.whole;
    const span = Math.round(Math.max(Math.min(to - from, last - first), SHORTEST_SPAN));
    const start = Math.round(Math.max(first, Math.min(from, last - span)));
    return [start, start + span];
  }

  #filter() {
    const { q = "", kind, namespace, author, event, only } = address;
    if (!(q || kind || namespace || author || event || only)) return this.unfiltered;
    const key = JSON.stringify([q, kind, namespace, author, event, only]);
    const known = this.#filtered.get(key);
    if (known) return known;

    const tests = searchTests(this.model, q);
    /** @type {Set<Author | undefined>} */
    const authors = new Set([...this.model.authors].filter((one) => author && namesOf(one).includes(author)));
    const isBy = (/** @type {{author?: Author}} */ part) => authors.has(part.author);
    if (kind) tests.unshift((entry) => entry.subject.key.kind === kind);
    if (namespace) tests.unshift((entry) => entry.subject.key.namespace === namespace);
    if (event) tests.unshift((entry) => entry.event === event || entry.result === event);
    if (author) tests.unshift((entry) => isBy(entry) || authors.has(entry.finisher) || entry.changes.some(isBy));
    const among = only ? this.#entriesOf(only) : this.model.entries;
    const matching = tests.reduce((passed, test) => passed.filter(test), among);
    if (this.#filtered.size === MOST_FILTERS_KEPT) this.#filtered.clear();
    const filtered = { matching, lanes: this.grouping.lanesOf(matching, []) };
    this.#filtered.set(key, filtered);
    return filtered;
  }

  /** With the Events about it. @param {string} id */
  #entriesOf(id) {
    const subject = this.model.subjects.get(id);
    return this.unfiltered.lanes.find((lane) => lane.subject === subject)?.entries ?? subject?.entries ?? [];
  }
}
