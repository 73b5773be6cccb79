import { go } from "./address.js";
import { el, having } from "./dom.js";

/**
 * A box for a record's number or a time.
 * @param {string} label
 * @param {"at" | "compare"} key
 * @param {string} value
 * @param {string} id
 */
export function momentInput(label, key, value, id) {
  const input = having(el("input", "moment"), {
    "data-key": key,
    id: `moment-${key}`,
    placeholder: "record or time",
    spellcheck: "false",
  });
  input.value = value;
  input.onchange = () => go({ object: id, nth: "", [key]: input.value.trim() });
  return el("label", "", `${label} `, input);
}
