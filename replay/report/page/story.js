// A finding in sentences, for the page and for Markdown.
import { nameOf, timeOf } from "./words.js";

/** @import {Step, Story} from "./data.js" */
/** @import {Model} from "./model.js" */

/** @param {Model} model @param {Step} step */
export function timeOfStep(model, step) {
  const guessed = step.inferred || model.entryIn(step.firstSeq ?? step.seq ?? -1)?.guessed;
  return timeOf({ time: step.time, guessed });
}

/** @param {Model} model @param {Step} step */
export function sentenceOf(model, step) {
  const time = timeOfStep(model, step);
  const end = step.inferred ? " (inferred)." : ".";
  if (step.role === "via") return `${nameOf(step.subject)} ${step.text}${end}`;
  if (step.role === "symptom") {
    const period = step.ended
      ? `From ${time} to ${timeOf({ time: step.ended })}, `
      : `${step.type === "deleted" ? "At" : step.goesOn ? "Since" : "From"} ${time}, `;
    return `${time && period}${nameOf(step.subject)}: ${step.text.replace(/\.$/, "")}.`;
  }
  const lead = { "possible cause": "A possible cause: ", trigger: "Then " }[step.role] ?? "";
  return `${lead}${step.sentence}${time && ` at ${time}`}${step.role === "trigger" ? ", which set it off" : ""}${end}`;
}

/** From the cause to the symptom. @param {Model} model @param {Story} story */
export const sentencesOf = (model, story) => [
  ...story.steps.map((step) => sentenceOf(model, step)),
  ...(story.missing ? [`The cause is unknown: ${story.missing}.`] : []),
];
