// Shows where two values differ, however long they are.
import { diffArrays } from "diff";
import { button, el, fill } from "./dom.js";
import { isContainer } from "./pointer.js";
import { commonStart, counted, jsonOf } from "./words.js";
import { yamlTexts } from "./yaml.js";

/** @import {Json} from "./data.js" */
/** @typedef {{same: string[], removed: string[], added: string[]}} Hunk What is alike, and then what differs. */

const CONTEXT_LINES = 3;
const MOST_LINES = 300;
const LONGEST_LINE = 400;
const CONTEXT_CHARACTERS = 60;
const MOST_COMPARISONS = 200_000;

/** @param {string[]} before @param {string[]} after @returns {Hunk[]} */
function hunksOf(before, after) {
  // The library's cost grows with the square of the difference.
  let budget = MOST_COMPARISONS + 2 * (before.length + after.length);
  const comparator = (/** @type {string} */ a, /** @type {string} */ b) => {
    if (budget-- < 0) throw new RangeError("too different");
    return a === b;
  };
  if (!before.length || !after.length) return [{ same: [], removed: before, added: after }];
  /** @type {Hunk[]} */
  const hunks = [{ same: [], removed: [], added: [] }];
  try {
    for (const { value, added, removed } of diffArrays(before, after, { comparator })) {
      if (added || removed) hunks[hunks.length - 1][added ? "added" : "removed"] = value;
      else hunks.push({ same: value, removed: [], added: [] });
    }
    return hunks;
  } catch {
    let alike = 0;
    while (alike < before.length && before[alike] === after[alike]) alike++;
    return [{ same: before.slice(0, alike), removed: before.slice(alike), added: after.slice(alike) }];
  }
}

/** Words, but a long one in pieces. @param {string} text */
const wordsOf = (text) => text.match(/[\p{L}\p{N}]{1,40}|[^]/gu) ?? [];

/** @param {string} before @param {string} after @returns {Hunk[]} */
function hunksInLine(before, after) {
  if (Math.max(before.length, after.length) <= LONGEST_LINE) return hunksOf(wordsOf(before), wordsOf(after));
  const start = commonStart(before, after);
  let end = 0;
  while (end < Math.min(before.length, after.length) - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const hunks = hunksOf(
    wordsOf(before.slice(start, before.length - end)),
    wordsOf(after.slice(start, after.length - end)),
  );
  hunks[0].same.unshift(before.slice(0, start));
  return [...hunks, { same: [before.slice(before.length - end)], removed: [], added: [] }];
}

class Drawing {
  isCut = false;

  /** @param {boolean} isWhole */
  constructor(isWhole) {
    this.isWhole = isWhole;
  }

  /** @param {string} text @param {number} keep At each end. */
  #shortened(text, keep) {
    if (this.isWhole || text.length <= 3 * keep) return [text];
    this.isCut = true;
    return [
      text.slice(0, keep),
      el("span", "fold", ` … ${counted(text.length - 2 * keep, "character")} … `),
      text.slice(-keep),
    ];
  }

  /** @param {"removed" | "added"} side @param {string} text @param {Hunk[] | undefined} hunks */
  #changed(side, text, hunks) {
    const keep = text.length > LONGEST_LINE ? CONTEXT_CHARACTERS : LONGEST_LINE;
    const parts = hunks?.flatMap((hunk) => [
      ...this.#shortened(hunk.same.join(""), keep),
      hunk[side].length > 0 && el("mark", "", this.#shortened(hunk[side].join(""), LONGEST_LINE)),
    ]);
    return el("pre", side, side === "added" ? "+ " : "- ", parts ?? this.#shortened(text, LONGEST_LINE));
  }

  /** @param {string[]} lines @param {boolean} isFirst @param {boolean} isLast */
  #same(lines, isFirst, isLast) {
    const line = (/** @type {string} */ text) => el("pre", "", "  ", this.#shortened(text, CONTEXT_CHARACTERS));
    const [head, tail] = [isFirst ? 0 : CONTEXT_LINES, isLast ? 0 : CONTEXT_LINES];
    if (this.isWhole || lines.length <= head + tail + 1) return lines.map(line);
    this.isCut = true;
    return [
      ...lines.slice(0, head).map(line),
      el("pre", "fold", `  … ${counted(lines.length - head - tail, "line")} alike`),
      ...lines.slice(lines.length - tail).map(line),
    ];
  }

  /** @param {Hunk[]} hunks */
  lines(hunks) {
    const most = this.isWhole ? Infinity : MOST_LINES;
    let drawn = 0;
    return hunks.flatMap(({ same, removed, added }, index) => {
      this.isCut ||= drawn > most || Math.max(removed.length, added.length) > most;
      if (drawn > most) return [];
      drawn += removed.length + added.length;
      const pairs = removed
        .slice(0, Math.min(added.length, MOST_LINES))
        .map((text, at) => hunksInLine(text, added[at]));
      return [
        ...this.#same(
          same,
          drawn === removed.length + added.length,
          index === hunks.length - 1 && !removed.length && !added.length,
        ),
        ...removed.slice(0, most).map((text, at) => this.#changed("removed", text, pairs[at])),
        ...added.slice(0, most).map((text, at) => this.#changed("added", text, pairs[at])),
      ];
    });
  }
}

/** Undefined stands for absent. @param {Json} before @param {Json} after */
export function diffOf(before, after) {
  const isText = [before, after].some((value) => typeof value === "string" && value.includes("\n"));
  const [was, is] = [before, after].map((value) => {
    if (value === undefined || isContainer(value)) return yamlTexts(value);
    return isText && typeof value === "string" ? value.split("\n") : [jsonOf(value)];
  });
  const hunks = hunksOf(was, is);
  // A masked value may have changed and still read the same.
  if (hunks.every(({ removed, added }) => !removed.length && !added.length))
    hunks.splice(0, hunks.length, { same: [], removed: was, added: is });
  const box = el("div", "diff");
  box.tabIndex = -1;
  const draw = (/** @type {boolean} */ isWhole) => {
    const drawing = new Drawing(isWhole);
    fill(box, el("div", "", drawing.lines(hunks)), drawing.isCut && button("Show all", () => draw(true)));
  };
  draw(false);
  return box;
}
