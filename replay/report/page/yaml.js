// YAML in lines that each know their field. It reads back as the same value.
import { printable } from "./dom.js";
import { childrenOf, isContainer } from "./pointer.js";

/** @import {Json} from "./data.js" */
/** @typedef {{indent: string, key: string, value: string, steps: string[], isLeaf: boolean}} Line */

const WORDS = /^(y|n|yes|no|on|off|true|false|null)$/i;

/** @param {Json} value */
function scalar(value) {
  if (isContainer(value)) return Array.isArray(value) ? "[]" : "{}";
  if (typeof value !== "string") return String(value).replace(/^(-?\d)e/, "$1.0e");
  const isPlain =
    /^([A-Za-z/][ -~]*|\d+[KMGTP]i|\d+m)$/.test(value) && !/: | #|[ :]$/.test(value) && !WORDS.test(value);
  return isPlain ? value : printable(JSON.stringify(value));
}

/** @param {Json} value */
const canBeBlock = (value) =>
  typeof value === "string" &&
  value.includes("\n") &&
  !/^\s|[ \t]$|\n\n$/.test(value) &&
  !/[ \t]\n/.test(value) &&
  printable(value) === value;

/** @param {Json} root @returns {Line[]} */
export function yamlLines(root) {
  /** @type {Line[]} */
  const lines = [];
  /**
   * @param {Json} value
   * @param {string[]} steps
   * @param {string} lead What the first line starts with.
   * @param {string} key
   */
  const add = (value, steps, lead, key) => {
    const children = childrenOf(value);
    const indent = " ".repeat(lead.length);
    if (!children.length) {
      const isBlock = steps.length > 0 && canBeBlock(value);
      lines.push({
        indent: lead,
        key,
        value: isBlock ? (value.endsWith("\n") ? "|" : "|-") : scalar(value),
        steps,
        isLeaf: true,
      });
      for (const text of isBlock ? value.replace(/\n$/, "").split("\n") : []) {
        lines.push({ indent: text && indent + (key ? "  " : ""), key: "", value: text, steps, isLeaf: false });
      }
      return;
    }
    const isList = Array.isArray(value);
    if (key) lines.push({ indent: lead, key: key.trimEnd(), value: "", steps, isLeaf: false });
    const inner = key && !isList ? `${indent}  ` : indent;
    children.forEach(([step, child], index) => {
      const start = index === 0 && !key ? lead : inner;
      add(child, [...steps, step], isList ? `${start}- ` : start, isList ? "" : `${scalar(step)}: `);
    });
  };
  if (root !== undefined) add(root, [], "", "");
  return lines;
}

/** @param {Json} value */
export const yamlTexts = (value) => yamlLines(value).map((line) => line.indent + line.key + line.value);
