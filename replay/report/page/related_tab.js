// An object's owners, children and references at a moment.
import { address } from "./address.js";
import { lastUpTo } from "./collections.js";
import { el, having, link } from "./dom.js";
import { nameOf } from "./words.js";

/** @import {State} from "./data.js" */
/** @import {Model, Subject} from "./model.js" */
/** @import {Selection} from "./selection.js" */

const MOST_SIBLINGS = 50;
const MOST_NODES = 400;

/** @param {State | undefined} service @param {State | undefined} pod */
const selects = (service, pod) =>
  Boolean(service?.selector && pod?.labels) &&
  Object.entries(service?.selector ?? {}).every(([name, value]) => pod?.labels?.[name] === value);

class Tree {
  /** @type {Set<Subject>} */ #drawn = new Set();

  /** @param {Model} model @param {Subject} chosen @param {number} seq */
  constructor(model, chosen, seq) {
    this.model = model;
    this.chosen = chosen;
    this.seq = seq;
    /** It, and then its owners. */
    this.line = [chosen];
    for (let owner; (owner = this.#ownersOf(this.line[this.line.length - 1])[0]) && !this.line.includes(owner); )
      this.line.push(owner);
  }

  /** @param {Subject} subject */
  #ownersOf(subject) {
    return (subject.stateNear(this.seq)?.owners ?? []).map((owner) => this.model.target(owner));
  }

  /** @param {Subject} subject @param {string} note @param {HTMLElement[]} [below] */
  #node(subject, note, below = []) {
    const state = subject.stateAt(this.seq);
    const absence = !subject.versions.length
      ? "not on this page"
      : lastUpTo(subject.versions, this.seq)
        ? "gone"
        : "not there yet";
    const name = link(
      { object: subject.id, at: address.at ?? String(this.seq), nth: "", field: "", compare: "" },
      "",
      nameOf(subject.key),
    );
    return el(
      "li",
      "",
      having(name, { "aria-current": subject === this.chosen && "true", "data-key": subject.id }),
      note && el("span", "faint", ` ${note}`),
      (!state && [" ", el("span", "badge faint", absence)]) || [],
      (state?.trouble && [" ", el("span", "badge trouble", state.trouble)]) || [],
      below.length > 0 && el("ul", "", below),
    );
  }

  /** @template T @param {T[]} items @param {(item: T) => HTMLElement} draw */
  #some(items, draw) {
    const more = items.length - MOST_SIBLINGS;
    return [...items.slice(0, MOST_SIBLINGS).map(draw), ...(more > 0 ? [el("li", "faint", `and ${more} more`)] : [])];
  }

  /** @param {Subject} subject @returns {HTMLElement} */
  family(subject) {
    this.#drawn.add(subject);
    const rank = (/** @type {Subject} */ child) =>
      this.line.includes(child) ? 2 : child.stateAt(this.seq)?.trouble ? 1 : 0;
    const isShown = (/** @type {Subject} */ child) =>
      !this.#drawn.has(child) && this.#ownersOf(child).includes(subject);
    const children = [...subject.children].filter(
      (child) => (this.line.includes(child) || child.stateAt(this.seq)) && isShown(child),
    );
    children.sort((a, b) => rank(b) - rank(a));
    const isFull = this.#drawn.size > MOST_NODES && !this.line.includes(subject);
    const hasOwnReferences = subject === this.chosen || subject === this.line.at(-1);
    const references = (hasOwnReferences && subject.stateNear(this.seq)?.references) || [];
    return this.#node(subject, isFull && children.length ? `and ${children.length} below it` : "", [
      ...this.#some(references, (reference) => {
        const node = this.#node(this.model.target(reference.subject), `(${subject.key.kind} ${reference.relation})`);
        node.className = "reference";
        return node;
      }),
      ...(isFull ? [] : this.#some(children, (child) => this.family(child))),
    ]);
  }

  /** What else has to do with the chosen object. @returns {[string, HTMLElement[]][]} */
  others() {
    const { model, chosen, seq } = this;
    const own = chosen.stateNear(seq);
    const users = [...chosen.referrers].flatMap((user) => {
      const reference = user.stateAt(seq)?.references?.find(({ subject }) => model.target(subject) === chosen);
      return reference ? [{ user, relation: reference.relation }] : [];
    });
    const isNeighbour = (/** @type {Subject} */ { key }) =>
      key.namespace === chosen.key.namespace && key.cluster === chosen.key.cluster;
    const neighbours = own?.selector || own?.labels ? [...model.subjects.values()].filter(isNeighbour) : [];
    const plain = (/** @type {Subject[]} */ subjects) => this.#some(subjects, (subject) => this.#node(subject, ""));
    const events = [...chosen.events].filter((event) => event.stateAt(seq));
    return [
      ["Other owners", plain(this.#ownersOf(chosen).slice(1))],
      ["Used by", this.#some(users, ({ user, relation }) => this.#node(user, relation))],
      ["Selects", plain(neighbours.filter((pod) => selects(own, pod.stateAt(seq))))],
      ["Selected by", plain(neighbours.filter((service) => selects(service.stateAt(seq), own)))],
      ["About", plain(chosen.lane === chosen ? [] : [chosen.lane])],
      ["Events", this.#some(events, (event) => this.#node(event, lastUpTo(event.entries, seq)?.text ?? ""))],
    ];
  }
}

/** @param {Selection} selection */
export function relatedTab({ page, subject, seq }) {
  const { start, window } = page.data;
  const chosen = page.subjects.get(subject.id);
  if (!chosen || (page.isCut && seq < start - 1) || (window && seq > window.end && window.end < window.last)) {
    return [
      el(
        "p",
        "faint",
        "This page does not have the other objects at that moment. ",
        window && link({ until: String(seq), at: String(seq), in: "", scope: "" }, "", "Load them"),
      ),
    ];
  }
  const tree = new Tree(page, chosen, seq);
  return [
    having(
      el(
        "div",
        "",
        el("ul", "tree", tree.family(tree.line[tree.line.length - 1])),
        tree.others().flatMap(([title, items]) => (items.length ? [el("h4", "", title), el("ul", "tree", items)] : [])),
      ),
      { id: "tree", "data-arrows": "true" },
    ),
  ];
}
