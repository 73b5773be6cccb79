// The chosen object at the chosen moment, in four tabs.
import { address, addressOf, go } from "./address.js";
import { changeTab } from "./change_tab.js";
import { countUpTo, seqOf } from "./collections.js";
import { compareTab } from "./compare_tab.js";
import { $, $input, el, fill, having, link, showDetails } from "./dom.js";
import { momentInput } from "./moment_input.js";
import { objectTab } from "./object_tab.js";
import { relatedTab } from "./related_tab.js";
import { nameOf, timeOf } from "./words.js";

/** @import {Selection} from "./selection.js" */

/** The first is the default. */
export const TABS = [
  { name: "", label: "Change", draw: changeTab },
  { name: "object", label: "Object", draw: objectTab },
  { name: "compare", label: "Compare", draw: compareTab },
  { name: "related", label: "Related", draw: relatedTab },
];

/** @param {Selection} selection */
function drawMoment({ page, life, subject, seq, entry, version }) {
  const { entries, id } = subject;
  const index = entry
    ? countUpTo(entries, entry.seq - 1, seqOf) + entry.nth - (entry.seq < life.data.start ? 1 : 0)
    : -1;
  const step = (/** @type {number} */ by, /** @type {string} */ sign, /** @type {string} */ label) => {
    const next = entries[index + by];
    // A served page has only a stretch of a long life.
    const hasMore = life !== page && (by < 0 ? life.isCut : life.end < (life.data.window?.last ?? 0));
    const target = next ? addressOf(next) : hasMore && { object: id, at: by < 0 ? String(life.data.start - 1) : "" };
    return having(target ? link(target, "button", sign) : el("span", "button off", sign), {
      "aria-label": label,
      title: label,
      "data-key": label,
    });
  };
  const trouble = version?.state?.trouble;
  fill(
    $("title"),
    el("h2", "", nameOf(subject.key)),
    trouble && el("span", "badge trouble", trouble),
    having(
      link({ only: address.only === id ? "" : id }, "only", address.only === id ? "All events" : "Only its events"),
      { "data-key": "only" },
    ),
  );
  const moment = entry?.seq === seq ? entry : page.entryIn(seq);
  fill(
    $("moment"),
    step(-1, "‹", "Its previous event"),
    step(1, "›", "Its next event"),
    momentInput("At", "at", address.at ?? String(seq), id),
    el("span", "faint", timeOf(moment ?? {})),
  );
  // It stays the same element, or a drag would end at its first step.
  const slider = $input("slider");
  slider.hidden = entries.length < 2;
  slider.max = String(entries.length - 1);
  slider.value = String(index);
  slider.oninput = () => go(addressOf(entries[Number(slider.value)]), "step");
}

/** @param {Selection | string} selection */
export function drawDetails(selection) {
  $("details").classList.toggle("empty", typeof selection === "string");
  if (typeof selection === "string") return fill($("pane"), el("p", "faint", selection));
  drawMoment(selection);
  const tabs = selection.subject.key.words ? TABS : TABS.slice(0, 1);
  const open = tabs.find((tab) => tab.name === (address.tab ?? "")) ?? TABS[0];
  const here = address.object ? {} : { object: selection.subject.id, at: address.at ?? String(selection.seq) };
  fill(
    $("tabs"),
    tabs.map((tab) =>
      having(link({ ...here, tab: tab.name }, "", tab.label), {
        "aria-current": tab === open && "true",
        "data-key": tab.label,
        id: `tab-${tab.label.toLowerCase()}`,
      }),
    ),
  );
  $("tabs").onclick = showDetails;
  fill($("pane"), open.draw(selection));
}
