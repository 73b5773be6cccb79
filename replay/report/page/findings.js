// Each finding as a story, with a picture of its chain.
import { changeAddressOf } from "./address.js";
import { $, copyButton, detailsLink, el, fill, having, link } from "./dom.js";
import { markdownOf } from "./markdown.js";
import { sentenceOf, sentencesOf, timeOfStep } from "./story.js";
import { counted, nameOf, scopeOf, shortChange, shortPointer } from "./words.js";

/** @import {Address} from "./address.js" */
/** @import {Step, Story} from "./data.js" */
/** @import {Model} from "./model.js" */

const OPEN_AT_FIRST = 3;
const MOST_OTHERS = 50;
const LONGEST_CARD_TEXT = 140;

/**
 * A step without a record leads to its object, as that was when the trouble began.
 * @param {Model} model
 * @param {Story} story
 * @param {Step} step
 * @returns {Address}
 */
function addressOfStep(model, story, step) {
  const entry = step.seq === undefined ? undefined : model.entryIn(step.seq);
  if (entry) return changeAddressOf(entry);
  const at = String(step.seq ?? story.steps.at(-1)?.seq ?? "");
  const tab = step.role === "via" ? "related" : step.seq === undefined ? "object" : "";
  const field = tab === "object" ? step.change?.pointer : "";
  return { object: model.subject(step.subject).id, at, nth: "", tab, field: field ?? "", compare: "", finding: "" };
}

/** @param {Model} model @param {Story} story @param {Step} step */
function card(model, story, step) {
  const text = step.text.length > LONGEST_CARD_TEXT ? `${step.text.slice(0, LONGEST_CARD_TEXT)}…` : step.text;
  const role = [step.role, step.inferred && "inferred"].filter(Boolean).join(", ");
  return el(
    "li",
    `${step.role.split(" ").pop()}${step.inferred || step.role === "possible cause" ? " unsure" : ""}`,
    detailsLink(
      addressOfStep(model, story, step),
      "step",
      el("span", "role", role),
      el("strong", "", nameOf(step.subject)),
      el("span", "", text),
      step.change && el("code", "", `${shortPointer(step.change.pointer)}: ${shortChange(step.change, 48)}`),
      el("span", "faint", timeOfStep(model, step)),
    ),
  );
}

/** A finding without a cause is told by its own records. @param {Story} story */
const chainOf = (story) => (story.steps.length > 1 ? story.steps : [...story.evidence.slice(-3), ...story.steps]);

/** @param {Model} model @param {Story} story */
function more(model, story) {
  /** @param {string} title @param {Step[]} steps @param {(step: Step) => string} text */
  const part = (title, steps, text) =>
    steps.length
      ? [
          el("h4", "", title),
          el(
            "ul",
            "",
            steps
              .slice(0, MOST_OTHERS)
              .map((step) => el("li", "", detailsLink(addressOfStep(model, story, step), "", text(step)))),
            steps.length > MOST_OTHERS && el("li", "faint", `and ${steps.length - MOST_OTHERS} more`),
          ),
        ]
      : [];
  const { otherCauses, otherSymptoms } = story;
  const title = [
    "Evidence",
    otherSymptoms.length && counted(otherSymptoms.length, "other symptom"),
    otherCauses.length && counted(otherCauses.length, "other possible cause"),
  ]
    .filter(Boolean)
    .join(", ");
  return el(
    "details",
    "more",
    el("summary", "", title),
    story.reasons.length > 0 && [
      el("h4", "", "For the cause"),
      el(
        "ul",
        "",
        story.reasons.map((reason) => el("li", "", reason)),
      ),
    ],
    part("Records", story.evidence, (step) => `${timeOfStep(model, step) || `record ${step.seq}`}: ${step.text}`),
    part("Other symptoms", otherSymptoms, (step) => sentenceOf(model, step)),
    part("Other possible causes", otherCauses, (step) => sentenceOf(model, step)),
    el("h4", "", "In a terminal"),
    el("code", "command", story.next),
  );
}

/** @param {Model} model @param {Story} story @param {number} index */
function finding(model, story, index) {
  const number = String(index + 1);
  const box = el(
    "details",
    `finding${story.resolved ? " resolved" : ""}`,
    el(
      "summary",
      "",
      el("span", "badge", story.type),
      " ",
      el("h3", "", nameOf(story.subject)),
      " ",
      story.resolved && el("span", "badge create", "resolved"),
    ),
    el("p", "story", sentencesOf(model, story).join(" ")),
    having(
      el(
        "ol",
        "chain",
        chainOf(story).map((step) => card(model, story, step)),
      ),
      { "aria-label": "From cause to symptom" },
    ),
    story.undo && el("p", "", el("span", "faint", "To undo it: "), el("code", "command", story.undo)),
    el(
      "div",
      "foot",
      more(model, story),
      el(
        "div",
        "actions",
        copyButton("Copy as Markdown", () => markdownOf(model, story, index + 1)),
        link({ finding: number }, "", "Link"),
      ),
    ),
  );
  box.id = `finding-${number}`;
  box.open = index < OPEN_AT_FIRST;
  return box;
}

/** @param {Model} model */
function allClear(model) {
  const objects = [...model.subjects.values()].filter(
    ({ key, versions, entries }) => key.words && versions.length + entries.length > 0,
  );
  if (!objects.length || !model.data.hasRecords) {
    const lack = `: this history has no ${model.data.hasRecords ? "objects" : "records"} in ${scopeOf(model)}.`;
    return el("p", "clear", el("strong", "wait", "No findings, but nothing to judge"), lack);
  }
  const unhealthy = objects.filter((object) => object.troubles.length).length;
  return el(
    "p",
    "clear",
    el("strong", "create", "No findings"),
    ` in ${scopeOf(model)}.`,
    unhealthy > 0 && ` The timeline shows ${counted(unhealthy, "object")} unhealthy for a time.`,
  );
}

/** @param {Model} model */
export function drawFindings(model) {
  const { stories, findings, program } = model.data;
  // A growing log draws them again, which must not shut what the reader has opened.
  const folds = () =>
    [...$("findings").querySelectorAll("details")].map((fold) => ({
      fold,
      key: `${fold.className} ${fold.closest(".finding")?.querySelector("summary")?.textContent}`,
    }));
  const opened = new Map(folds().map(({ fold, key }) => [key, fold.open]));
  fill(
    $("findings"),
    stories.length ? stories.map((story, index) => finding(model, story, index)) : allClear(model),
    findings > stories.length &&
      el("p", "faint", `and ${findings - stories.length} more, which '${program} diagnose' lists`),
  );
  for (const { fold, key } of folds()) fold.open = opened.get(key) ?? fold.open;
}

/** @param {string} number */
export function showFinding(number) {
  const box = document.getElementById(`finding-${number}`);
  if (!(box instanceof HTMLDetailsElement)) return;
  box.open = true;
  box.scrollIntoView();
}
