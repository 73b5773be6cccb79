// What an event changed, and why.
import { diffOf } from "./diff.js";
import { button, detailsLink, el, fill, having } from "./dom.js";
import { settingLine, settingsOf } from "./field.js";
import { stepsOf, withoutMetadata } from "./pointer.js";
import { reasonsFor } from "./why.js";
import { explainCommand, momentOf } from "./words.js";

/** @import {Change} from "./data.js" */
/** @import {Entry} from "./model.js" */
/** @import {Selection} from "./selection.js" */

const MOST_CHANGES = 100;
const MOST_FIELDS_TRACED = 3;

/** @param {Entry} entry @param {Change} change */
function changeBox(entry, { pointer, before, after, author }) {
  const isByOther = !entry.decision && author?.text !== entry.author?.text;
  const explained = { object: entry.subject.id, at: String(entry.seq), tab: "object", field: pointer };
  return el(
    "div",
    "",
    pointer &&
      el(
        "p",
        "pointer",
        entry.state ? detailsLink(explained, "", pointer) : pointer,
        isByOther && el("span", "faint", ` by ${author?.text ?? "an unnamed writer"}`),
      ),
    diffOf(before, pointer ? after : withoutMetadata(after, ["managedFields"])),
  );
}

/** @param {Entry} entry */
const heading = (entry) => [
  el(
    "p",
    "",
    el("strong", entry.tone, entry.result ?? entry.event),
    entry.author && ` by ${entry.author.text}`,
    el("span", "faint", ` in ${momentOf(entry)}`),
  ),
  entry.text && el("p", "", entry.text),
  entry.result &&
    el(
      "p",
      "faint",
      entry.result === "error" ? "The server failed, so it may not have been carried out." : "Nothing was changed.",
    ),
  entry.listed && entry.event !== "seen" && el("p", "wait", "A list showed this, so it may have happened earlier."),
  entry.inferred && el("p", "wait", `This is ${entry.inferred}.`),
];

/** @param {Entry} entry */
function whatChanged(entry) {
  const box = having(el("div", ""), { id: "diff", tabindex: "-1" });
  const draw = (/** @type {number} */ most) =>
    fill(
      box,
      el(
        "div",
        "",
        entry.changes.slice(0, most).map((change) => changeBox(entry, change)),
      ),
      entry.changes.length > most && button(`Show ${entry.changes.length - most} more`, () => draw(Infinity)),
    );
  draw(MOST_CHANGES);
  return box;
}

/** @param {Selection} selection @param {Entry} entry */
function why({ page }, entry) {
  const { key } = entry.subject;
  const pointers = entry.changes
    .slice(0, MOST_FIELDS_TRACED)
    .map((change) => change.pointer)
    .filter(Boolean);
  const earlier = pointers.flatMap((pointer) => {
    const settings = settingsOf(entry, stepsOf(pointer), entry.seq - 1);
    return settings.length
      ? [el("h4", "", `Earlier changes to ${pointer}`), ...settings.map((setting) => settingLine(setting, pointer))]
      : [];
  });
  const verb = entry.event === "seen" ? "It was first seen as written by " : "This came from ";
  return having(
    el(
      "div",
      "",
      el("h3", "", "Why"),
      !entry.decision &&
        (entry.author
          ? el("p", "", verb, el("strong", "", entry.author.text), ".")
          : el("p", "faint", "This history does not name an author.")),
      reasonsFor(page, entry, entry.changes),
      earlier,
      (key.words && [
        el("h4", "", "In a terminal"),
        el("code", "command faint", explainCommand(page, key, pointers[0] ?? "", entry.seq)),
      ]) ||
        [],
    ),
    { id: "why" },
  );
}

/** @param {Selection} selection */
export function changeTab(selection) {
  const { entry, seq } = selection;
  if (!entry) return [el("p", "faint", `This page has no event of it up to record ${seq}.`)];
  const reason = entry.subject.key.words || entry.decision ? why(selection, entry) : undefined;
  // A whole new object would bury the reason for it.
  const isWhole = entry.state && entry.changes[0]?.pointer === "";
  const parts = isWhole ? [reason, el("h3", "", "The object"), whatChanged(entry)] : [whatChanged(entry), reason];
  return [...heading(entry), ...parts];
}
