// A finding for a chat or a postmortem.
import { address, fragmentOf } from "./address.js";
import { printable } from "./dom.js";
import { sentenceOf, sentencesOf, timeOfStep } from "./story.js";
import { nameOf, scopeOf } from "./words.js";

/** @import {Story} from "./data.js" */
/** @import {Model} from "./model.js" */

/** One line, in which nothing is markup or a link. @param {string} text */
const plain = (text) =>
  printable(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>|&~#$@]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, "\\$&");

/** @param {string} command */
function fenced(command) {
  const longest = (command.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}sh\n${printable(command)}\n${fence}`;
}

/** @param {string} title @param {string[]} items */
const listed = (title, items) => (items.length ? [title, items.map((item) => `- ${plain(item)}`).join("\n")] : []);

/** The page's address, without the folders of this machine. @param {Model} model @param {number} number */
function urlOf({ data: { window } }, number) {
  const page =
    location.protocol === "file:" ? `./${location.pathname.split("/").pop()}` : location.origin + location.pathname;
  const served = window ? { in: address.in, scope: address.scope, until: String(window.end) } : {};
  return page.replaceAll("(", "%28").replaceAll(")", "%29") + fragmentOf({ ...served, finding: String(number) });
}

/** @param {Model} model @param {Story} story @param {number} number */
export function markdownOf(model, story, number) {
  const evidence = story.evidence.map((step) => `${timeOfStep(model, step) || `record ${step.seq}`}: ${step.text}`);
  return `${[
    `### ${story.type}: ${plain(nameOf(story.subject))}${story.resolved ? " (resolved)" : ""}`,
    sentencesOf(model, story)
      .map((sentence, index) => `${index + 1}. ${plain(sentence)}`)
      .join("\n"),
    ...listed("Evidence:", [...story.reasons, ...evidence]),
    ...listed(
      "Other symptoms:",
      story.otherSymptoms.map((step) => sentenceOf(model, step)),
    ),
    ...listed(
      "Other possible causes:",
      story.otherCauses.map((step) => sentenceOf(model, step)),
    ),
    ...(story.undo ? ["To undo it:", fenced(story.undo)] : []),
    "To check it:",
    fenced(story.next),
    `From [the report](${urlOf(model, number)}) on ${plain(scopeOf(model))}.`,
  ].join("\n\n")}\n`;
}
