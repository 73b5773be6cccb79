// All that a reader has chosen is in the URL's fragment, and nowhere else.

const FILTERS = /** @type {const} */ (["q", "kind", "namespace", "author", "event", "only"]);
const KEYS = /** @type {const} */ ([
  "finding",
  "object",
  "at",
  "nth",
  "tab",
  "field",
  "compare",
  ...FILTERS,
  "axis",
  "from",
  "to",
  "in",
  "scope",
  "until",
]);

/** @typedef {Partial<Record<(typeof KEYS)[number], string>>} Address In a patch, "" removes a key. */

/** @type {Address} */
export const UNFILTERED = Object.fromEntries([...FILTERS, "from", "to"].map((key) => [key, ""]));

/** @type {Address} */
export let address = {};

/** @type {() => void} */
let onChange = () => {};
let lastGesture = "";

function read() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  address = Object.fromEntries(KEYS.flatMap((key) => (parameters.get(key) ? [[key, parameters.get(key)]] : [])));
}

/** @param {Address} parts */
export function fragmentOf(parts) {
  const parameters = new URLSearchParams(KEYS.flatMap((key) => (parts[key] ? [[key, parts[key]]] : [])));
  return `#${String(parameters).replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
}

/** @param {Address} patch @param {string} [gesture] Steps in a row with the same one are a single step for Back. */
export function go(patch, gesture = "") {
  const fragment = fragmentOf({ ...address, ...patch });
  if (fragment === fragmentOf(address)) return;
  address = Object.fromEntries(Object.entries({ ...address, ...patch }).filter(([, value]) => value));
  try {
    history[gesture && gesture === lastGesture ? "replaceState" : "pushState"](null, "", fragment);
  } catch {
    // Some browsers allow only so many in a few seconds. The next one makes up for it.
  }
  lastGesture = gesture;
  onChange();
}

/** @param {() => void} changed */
export function followAddress(changed) {
  onChange = changed;
  read();
  addEventListener("popstate", () => {
    lastGesture = "";
    read();
    changed();
  });
}

/** @param {import("./model.js").Entry} entry @returns {Address} */
export const addressOf = (entry) => ({
  object: entry.subject.id,
  at: String(entry.seq),
  nth: entry.nth ? String(entry.nth) : "",
  finding: "",
});

/** The same, with what it changed in view. @param {import("./model.js").Entry} entry @returns {Address} */
export const changeAddressOf = (entry) => ({ ...addressOf(entry), tab: "", field: "", compare: "" });
