// What the page covers. A served page can move to another stretch, namespace or object.
import { UNFILTERED, address, go } from "./address.js";
import { $, $input, fill, link, printable } from "./dom.js";
import { parseTime } from "./model.js";
import { counted, scopeOf } from "./words.js";

/** @import {Model} from "./model.js" */

const WINDOW_FIELDS = /** @type {const} */ (["in", "scope", "until"]);
const AFRESH = { ...UNFILTERED, finding: "", object: "", at: "", nth: "", tab: "", field: "", compare: "" };

/** @param {Model} model */
export function drawHeader(model) {
  const { source, findings, dropped, window, start } = model.data;
  document.title = printable(`reckon: ${source}`);
  fill($("source"), source);
  const cut =
    dropped > 0 &&
    !window &&
    `${counted(dropped, "older event")} left out: narrow the report with --from, --to or -n, or use '${model.data.program} serve'`;
  fill(
    $("summary"),
    [counted(findings, "finding"), counted(model.entries.length, "event"), scopeOf(model), cut]
      .filter(Boolean)
      .join(" · "),
  );
  if (!window) return;
  const later = window.end + window.step;
  fill(
    $("stretch"),
    model.isCut && link({ ...AFRESH, until: String(start - 1) }, "", "← Earlier"),
    ` Records ${Math.min(start, window.end).toLocaleString("en")} to ${window.end.toLocaleString("en")} of ${window.last.toLocaleString("en")}`,
    address.until ? ". " : ", and new ones as they come. ",
    address.until && link({ ...AFRESH, until: later < window.last ? String(later) : "" }, "", "Later →"),
  );
}

let shownWindow = "";

/** The form follows the address, but does not overwrite what is being typed. */
export function drawWindowForm() {
  const window = JSON.stringify(WINDOW_FIELDS.map((key) => address[key]));
  if (window === shownWindow) return;
  shownWindow = window;
  $("window").hidden = false;
  for (const key of WINDOW_FIELDS) $input(key).value = address[key] ?? "";
  $("window").onsubmit = (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(WINDOW_FIELDS.map((key) => [key, $input(key).value.trim()]));
    const time = parseTime(typed.until);
    go({ ...AFRESH, ...typed, ...(time ? { until: new Date(time).toISOString() } : {}) });
  };
}
