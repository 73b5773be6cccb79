// The whole object at a moment, with who last set each field.
import { address } from "./address.js";
import { button, copyButton, el, fill, having, link } from "./dom.js";
import { fieldExplanation } from "./field.js";
import { isBookkeeping, parseField, pointerOf, spellingsOf, valueAt, withoutMetadata } from "./pointer.js";
import { setterOf } from "./setters.js";
import { momentOf } from "./words.js";
import { yamlLines, yamlTexts } from "./yaml.js";

/** @import {Entry} from "./model.js" */
/** @import {Selection} from "./selection.js" */
/** @import {Line} from "./yaml.js" */

const MOST_LINES = 1500;

let withManagedFields = false;

/** Why there is no object to show, or "". @param {Selection} selection */
export function absenceOf({ life, subject, seq, version }) {
  if (version?.object) return "";
  if (version?.state?.gone)
    return version.event ? `It does not exist then: it went in ${momentOf(version)}.` : "It does not exist then.";
  if (version) return "This page had no room for it. Narrow the report, or use 'serve'.";
  if (life.isCut && seq < life.data.start - 1) return `This page has objects only from record ${life.data.start} on.`;
  const first = subject.versions[0];
  return first ? `No record shows it yet. The first is ${momentOf(first)}.` : "No record on this page has its body.";
}

/** @param {Line} line @param {Entry} version @param {boolean} isOpen @param {{author: string}} previous */
function lineOf({ indent, key, value, steps, isLeaf }, version, isOpen, previous) {
  const pointer = pointerOf(steps);
  const { author, entry } = isLeaf ? setterOf(version, steps) : { author: "", entry: undefined };
  const isNew = entry === version && version.changes[0]?.pointer !== "";
  const text = el("code", "", indent, el("span", "key", key), value);
  text.style.setProperty("--hang", `${indent.length + 2}ch`);
  const setter = el("span", `setter${entry ? "" : " managed"}${author === previous.author ? " again" : ""}`, author);
  const hasSetter = isLeaf && !isBookkeeping(steps);
  setter.classList.toggle("unknown", hasSetter && !author);
  if (hasSetter) previous.author = author;
  const here = { object: version.subject.id, at: address.at ?? (address.object ? "" : String(version.seq)) };
  const row = link(
    { ...here, field: isOpen ? "" : pointer },
    `line${isNew ? " added" : ""}`,
    text,
    having(setter, { title: author && (entry ? `${author}, ${momentOf(entry)}` : `${author}, by managedFields`) }),
  );
  row.draggable = false;
  return having(row, { "data-key": (isLeaf || key) && pointer, tabindex: "-1", "aria-current": isOpen && "true" });
}

/** @param {Selection} selection */
export function objectTab(selection) {
  const { version } = selection;
  if (!version?.object) return [el("p", "faint", absenceOf(selection))];
  const shown = () => (withManagedFields ? version.object : withoutMetadata(version.object, ["managedFields"]));
  const field = parseField(address.field ?? "");
  const spellings = field.map((step, depth) => spellingsOf(valueAt(version.object, field.slice(0, depth)), step));
  const isInField = (/** @type {Line} */ { steps }) => spellings.every((ways, depth) => ways.includes(steps[depth]));
  const box = having(el("div", ""), { tabindex: "-1" });
  const draw = (/** @type {number} */ most) => {
    const lines = yamlLines(shown());
    const open = field.length ? lines.findIndex(isInField) : -1;
    const previous = { author: "-" };
    /** @type {HTMLElement[]} */
    const rows = lines
      .slice(0, Math.max(most, open + 1))
      .map((line, index) => lineOf(line, version, index === open, previous));
    const hidden = lines.length - rows.length;
    if (field.length) rows.splice(open + 1, 0, fieldExplanation(selection, version, field));
    fill(
      box,
      el(
        "div",
        "actions",
        el("span", "faint", "Click a field to explain it. Names in italics are from managedFields."),
        having(
          button("managedFields", () => {
            withManagedFields = !withManagedFields;
            draw(most);
          }),
          { "aria-pressed": String(withManagedFields) },
        ),
        copyButton("Copy YAML", () => `${yamlTexts(shown()).join("\n")}\n`),
      ),
      having(el("div", "", rows), { id: "yaml", "data-arrows": "true" }),
      hidden > 0 && button(`Show ${hidden.toLocaleString("en")} more lines`, () => draw(Infinity)),
    );
  };
  draw(MOST_LINES);
  return [box];
}
