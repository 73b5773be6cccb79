// Why a change was made: reckon's decision and its inputs, or what another writer reacted to.
import { changeAddressOf } from "./address.js";
import { detailsLink, el } from "./dom.js";
import { originOf } from "./origins.js";
import { counted, momentOf, nameOf, shortChange } from "./words.js";

/** @import {Change, Decision} from "./data.js" */
/** @import {Entry, Model} from "./model.js" */

const LONGEST_CHAIN = 8;
const MOST_CHANGES = 6;

/** @param {Entry} entry */
export const titleOf = (entry) =>
  `${nameOf(entry.subject.key)} ${entry.result ?? entry.event}${entry.author ? ` by ${entry.author.text}` : ""}`;

/** @param {Change[]} changes */
function changeLines(changes) {
  const named = changes.filter((change) => change.pointer);
  return [
    ...named.slice(0, MOST_CHANGES).map((change) => el("pre", "", `${change.pointer}: ${shortChange(change, 160)}`)),
    named.length > MOST_CHANGES && el("p", "faint", `and ${named.length - MOST_CHANGES} more`),
  ];
}

class Teller {
  /** @type {Set<number>} */ #told = new Set();

  /** @param {Model} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {Entry} entry @param {Change[]} changes @returns {HTMLElement[]} */
  reasons(entry, changes) {
    const seq = entry.decision?.seq ?? entry.seq;
    if (this.#told.has(seq) || this.#told.size >= LONGEST_CHAIN) return [];
    this.#told.add(seq);
    if (entry.decision) return this.#decision(entry.decision);
    const origin = originOf(this.page, entry, changes);
    if (!origin) return [];
    return [
      el(
        "div",
        "reason unsure",
        el("p", "", el("span", "wait", "Inferred"), `, since ${origin.reason}:`),
        el(
          "p",
          "",
          detailsLink(changeAddressOf(origin.entry), "", titleOf(origin.entry)),
          el("span", "faint", ` in ${momentOf(origin.entry)}`),
        ),
        changeLines(origin.changes),
        this.reasons(origin.entry, origin.changes),
      ),
    ];
  }

  /** @param {Decision} decision */
  #decision({ seq, controller, task, trigger, comparedWith, causes, inputs }) {
    const decided = this.page.entryIn(seq);
    const record = decided ? detailsLink(changeAddressOf(decided), "", `record ${seq}`) : `record ${seq}`;
    const news = causes.length
      ? `New since its decision in record ${comparedWith}:`
      : `Nothing that it read had changed since record ${comparedWith}.`;
    return [
      el(
        "p",
        "",
        el("strong", "reckon", controller),
        " decided this in ",
        record,
        `, for ${nameOf(task)}, when ${trigger}.`,
      ),
      el(
        "details",
        "",
        el("summary", "", `It read ${counted(inputs.length, "input")}`),
        el("pre", "", inputs.join("\n")),
      ),
      ...(comparedWith ? [el("p", "faint", news)] : []),
      ...causes.map((cause) => this.#cause(cause)),
    ];
  }

  /** @param {Decision["causes"][0]} cause */
  #cause({ seq, subject, changes }) {
    const entry = this.page.entryIn(seq);
    const title = entry ? titleOf(entry) : `${nameOf(subject)} in record ${seq}`;
    const elsewhere = this.page.data.window && {
      object: this.page.subject(subject).id,
      at: String(seq),
      nth: "",
      tab: "",
    };
    const target = entry ? changeAddressOf(entry) : elsewhere;
    return el(
      "div",
      "reason",
      el("p", "", target ? detailsLink(target, "", title) : title),
      changeLines(changes),
      entry?.decision && this.reasons(entry, changes),
    );
  }
}

/** @param {Model} page @param {Entry} entry @param {Change[]} changes Those of its changes that are in question. */
export const reasonsFor = (page, entry, changes) => new Teller(page).reasons(entry, changes);
