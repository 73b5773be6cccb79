// Draws the page from its data and its address.
import { address, followAddress, fragmentOf } from "./address.js";
import { drawDetails } from "./details.js";
import { $, fill, showDetails } from "./dom.js";
import { drawFindings, showFinding } from "./findings.js";
import { drawHeader, drawWindowForm } from "./header.js";
import { listenToKeys } from "./keys.js";
import { drawList, listenToList } from "./list.js";
import { selected } from "./selection.js";
import { LOADING, ServerSource, fileSource } from "./source.js";
import { drawTimeline, listenToTimeline } from "./timeline.js";
import { drawToolbar, fillMenus, listenToToolbar } from "./toolbar.js";
import { View } from "./view.js";

/** @import {Selection} from "./selection.js" */

const json = $("data").textContent;
const source = json ? fileSource(json) : new ServerSource(() => draw(true));

/** @type {View | undefined} */ let view;
/** @type {Selection | undefined} */ let selection;
let drawnOverview = "";
let drawnDetails = "";
let shownFinding = "";
let hasArrived = false;

/** @param {View} shown */
function drawOverview(shown) {
  drawToolbar(shown);
  drawTimeline(shown, selection);
  drawList(shown, selection?.entry);
}

/** @param {boolean} [hasNewData] */
function draw(hasNewData = false) {
  const page = source.page();
  if (source.isServed) drawWindowForm();
  fill($("notice"), typeof page === "string" ? page : source.notice);
  $("notice").className = page === LOADING ? "faint" : "trouble";
  $("report").hidden = typeof page === "string";
  if (typeof page === "string") {
    drawnOverview = "";
    return;
  }
  if (page !== view?.model) {
    view = new View(page);
    drawHeader(page);
    drawFindings(page);
    fillMenus(page);
  }
  view.update();
  const chosen = selected(source, page);
  selection = typeof chosen === "string" ? undefined : chosen;
  const overview = fragmentOf({ ...address, tab: "", field: "", compare: "", finding: "" });
  if (overview !== drawnOverview || hasNewData) drawOverview(view);
  drawnOverview = overview;

  const { object, at, nth, tab, field, compare, only, finding = "" } = address;
  const details =
    fragmentOf({ object, at, nth, tab, field, compare, only }) +
    (typeof chosen === "string" ? chosen : chosen.entry?.seq);
  const isTyping = document.activeElement?.matches(".moment");
  // New records leave the details alone, unless they bear on them.
  if (details !== drawnDetails || (hasNewData && !isTyping && (tab === "compare" || tab === "related" || !at)))
    drawDetails(chosen);
  if (details !== drawnDetails && field) document.getElementById("explanation")?.scrollIntoView({ block: "nearest" });
  drawnDetails = details;

  if (finding !== shownFinding) showFinding(finding);
  shownFinding = finding;
  if (hasArrived || chosen === LOADING) return;
  hasArrived = true;
  if ((object || at) && !finding && !field) showDetails();
}

const controls = {
  selection: () => selection,
  zoom: (/** @type {number} */ factor) => view?.zoom(factor, selection?.entry && view.placeOf(selection.entry)),
  pan: (/** @type {number} */ share) => view?.pan(share),
};
followAddress(draw);
listenToToolbar(controls.zoom, controls.pan);
listenToTimeline();
listenToList();
listenToKeys(controls);
addEventListener("resize", () => view && drawOverview(view));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view && drawOverview(view));
draw();
