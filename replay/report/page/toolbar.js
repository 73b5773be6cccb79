// The search box, the filters and the zoom buttons.
import { UNFILTERED, address, go } from "./address.js";
import { $, $input, fill, printable } from "./dom.js";
import { keyOf, namesOf } from "./model.js";
import { nameOf } from "./words.js";

/** @import {Model} from "./model.js" */
/** @import {View} from "./view.js" */

const MENUS = /** @type {const} */ (["kind", "namespace", "author", "event"]);

/** @param {string} id */
const $select = (id) => /** @type {HTMLSelectElement} */ ($(id));

/** @param {Model} model */
export function fillMenus(model) {
  const keys = [...model.subjects.values()].filter((subject) => subject.entries.length).map((subject) => subject.key);
  const events = new Set();
  for (const entry of model.entries) events.add(entry.event).add(entry.result);
  const values = {
    kind: keys.map((key) => key.kind),
    namespace: keys.map((key) => key.namespace),
    author: [...model.authors].flatMap(namesOf),
    event: [...events],
  };
  for (const menu of MENUS) {
    $select(menu).length = 1;
    for (const value of [...new Set(values[menu])].filter(Boolean).sort())
      $select(menu).add(new Option(printable(value), value));
  }
  $select("axis").disabled = !model.isTimed;
}

/** @param {View} view */
export function drawToolbar(view) {
  if ($input("search").value !== (address.q ?? "")) $input("search").value = address.q ?? "";
  for (const menu of MENUS) {
    const value = address[menu] ?? "";
    if ($select(menu).value === value) continue;
    $select(menu).value = value;
    // An address may name what this page lacks.
    if ($select(menu).selectedIndex < 0) $select(menu).add(new Option(printable(value), value, false, true));
  }
  $select("axis").value = view.byTime ? "" : "record";
  $("only").hidden = !address.only;
  fill($("only"), address.only && `× Only ${nameOf(keyOf(address.only))}`);
}

/** @param {(factor: number) => void} zoom @param {(share: number) => void} pan */
export function listenToToolbar(zoom, pan) {
  $("search").oninput = () => go({ q: $input("search").value }, "search");
  for (const menu of MENUS) $(menu).onchange = () => go({ [menu]: $select(menu).value });
  $("axis").onchange = () => go({ axis: $select("axis").value, from: "", to: "" });
  $("only").onclick = () => go({ only: "" });
  $("zoom-in").onclick = () => zoom(0.5);
  $("zoom-out").onclick = () => zoom(2);
  $("pan-left").onclick = () => pan(-0.25);
  $("pan-right").onclick = () => pan(0.25);
  $("reset").onclick = () => go(UNFILTERED);
}
