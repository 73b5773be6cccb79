// Explains one field of one version.
import { changeAddressOf } from "./address.js";
import { diffOf } from "./diff.js";
import { detailsLink, el } from "./dom.js";
import { pointerOf, valueAt } from "./pointer.js";
import { authorOf, managersOf, setterOf } from "./setters.js";
import { reasonsFor } from "./why.js";
import { explainCommand, momentOf, shortChange } from "./words.js";

/** @import {Entry} from "./model.js" */
/** @import {Selection} from "./selection.js" */
/** @import {Setting} from "./setters.js" */

const MOST_EARLIER = 5;

/** @param {Entry} version @param {string[]} steps @param {number} seq The latest first, from that record back. */
export function settingsOf(version, steps, seq) {
  const found = [];
  for (const setting of version.subject.fields.changesTo(version.object, steps, seq)) {
    if (found.push(setting) > MOST_EARLIER) break;
  }
  return found;
}

/** @param {Setting} setting @param {string} pointer */
export function settingLine(setting, pointer) {
  const { entry, change } = setting;
  const author =
    entry.event === "seen" ? " when it was first seen" : authorOf(setting) && ` by ${authorOf(setting)?.text}`;
  const part =
    change.pointer.length > pointer.length && change.pointer.startsWith(pointer)
      ? `${change.pointer.slice(pointer.length)}: `
      : "";
  return el(
    "p",
    "",
    detailsLink(changeAddressOf(entry), "", momentOf(entry)),
    " ",
    el("code", "", part + shortChange(change, 160)),
    el("span", "faint", author),
  );
}

/** @param {Selection} selection @param {Entry} version @param {string[]} steps */
export function fieldExplanation({ page, subject, seq }, version, steps) {
  const pointer = pointerOf(steps);
  const [last, ...earlier] = settingsOf(version, steps, version.seq);
  const { author, entry } = setterOf(version, steps);
  const isSet = valueAt(version.object, steps) !== undefined;
  const managers = isSet ? managersOf(version.object, steps) : [];
  const box = el(
    "div",
    "explanation",
    el("p", "pointer", pointer),
    entry
      ? el(
          "p",
          "",
          isSet ? "Last set by " : "Removed by ",
          el("strong", "", author || "someone whom this history does not name"),
          " in ",
          detailsLink(changeAddressOf(entry), "", momentOf(entry)),
          ".",
        )
      : el("p", "", isSet ? "No record here shows it being set." : "It is not set."),
    entry &&
      last && [
        last.change.pointer !== pointer && el("p", "faint", last.change.pointer),
        diffOf(last.change.before, last.change.after),
      ],
    managers.length > 0 && el("p", "faint", `By managedFields, it belongs to ${managers.join(", ")}.`),
    entry && last && reasonsFor(page, entry, [last.change]),
    earlier.length > 0 && [el("h4", "", "Before that"), ...earlier.map((setting) => settingLine(setting, pointer))],
    el("code", "command faint", explainCommand(page, subject.key, pointer, seq)),
  );
  box.id = "explanation";
  return box;
}
