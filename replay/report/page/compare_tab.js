// One object at two moments.
import { address, changeAddressOf } from "./address.js";
import { countUpTo, seqOf } from "./collections.js";
import { diffOf } from "./diff.js";
import { detailsLink, el, having, link } from "./dom.js";
import { momentInput } from "./moment_input.js";
import { absenceOf } from "./object_tab.js";
import { BOOKKEEPING, withoutMetadata } from "./pointer.js";
import { selectionOf } from "./selection.js";
import { counted, jsonOf, momentOf, shortPointer } from "./words.js";

/** @import {Entry} from "./model.js" */
/** @import {Selection} from "./selection.js" */

const MOST_LISTED = 20;

/** @param {Entry} entry */
function eventLine(entry) {
  const fields = entry.changes
    .slice(0, 3)
    .map((change) => shortPointer(change.pointer))
    .filter(Boolean)
    .join(", ");
  return el(
    "p",
    "",
    detailsLink(changeAddressOf(entry), "", momentOf(entry)),
    " ",
    el("span", entry.tone, entry.result ?? entry.event),
    entry.author && ` by ${entry.author.text}`,
    el("code", "faint", fields && ` ${fields}${entry.changes.length > 3 ? ", …" : ""}`),
  );
}

/** @param {Selection} from @param {Selection} to */
function comparison(from, to) {
  const [before, after] = [from, to].map(({ version }) => withoutMetadata(version?.object, BOOKKEEPING));
  const [was, is] = [before, after].map(jsonOf);
  const later = from.seq > to.seq ? from : to;
  const { entries } = later.subject;
  const [start, end] = [Math.min(from.seq, to.seq), later.seq].map((seq) => countUpTo(entries, seq, seqOf));
  const isPartial = later.life.isCut && Math.min(from.seq, to.seq) < later.life.data.start - 1;
  const notes = [from, to].filter(absenceOf).map((side) => el("p", "wait", `Record ${side.seq}: ${absenceOf(side)}`));
  const isUnknown = [from, to].some(({ version, life, seq }) =>
    version ? !version.object && !version.state?.gone : life.isCut && seq < life.data.start - 1,
  );
  return [
    ...notes,
    !isUnknown && (was === is ? el("p", "", "Nothing that is shown differs.") : diffOf(before, after)),
    end > start &&
      is.includes("<masked") &&
      el("p", "faint", "Masked values read the same even if they changed. The events below name those that did."),
    el("h4", "", `${isPartial ? "At least " : ""}${counted(end - start, "event")} between them`),
    end - start > MOST_LISTED && el("p", "faint", `The last ${MOST_LISTED}:`),
    ...entries.slice(Math.max(start, end - MOST_LISTED), end).map(eventLine),
  ];
}

/** By default, with the moment before its last change. @param {Selection} selection */
export function compareTab(selection) {
  const { source, page, subject, seq, version } = selection;
  const end = countUpTo(subject.versions, seq, seqOf);
  const last = subject.versions.slice(Math.max(0, end - MOST_LISTED), end).findLast((entry) => entry.event) ?? version;
  const when = address.compare ?? String(Math.max(0, last?.event ? last.seq - 1 : seq));
  const other = selectionOf(source, page, subject.id, when);
  const here = { object: subject.id, at: String(seq) };
  const first = subject.versions[0];
  return [
    el(
      "div",
      "actions",
      momentInput("From", "compare", when, subject.id),
      el("span", "faint", typeof other !== "string" && other.version?.time ? `as of ${momentOf(other.version)}` : ""),
      first && link({ ...here, compare: String(first.seq) }, "", "From its first version"),
      having(link({ ...here, compare: String(seq) }, "", "From this moment"), { title: "Then move to another" }),
    ),
    having(el("div", "", typeof other === "string" ? el("p", "wait", other) : comparison(other, selection)), {
      id: "comparison",
    }),
  ];
}
