// The timeline's labels.
import { $, el, fill } from "./dom.js";
import { iso } from "./words.js";

/** @import {View} from "./view.js" */

const DAY = 86_400_000;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400].map(
  (seconds) => seconds * 1000,
);
const LABEL_WIDTH = 88;

/** @param {number} least @param {boolean} byTime */
function stepOf(least, byTime) {
  const unit = byTime && least > DAY ? DAY : 1;
  const power = unit * 10 ** Math.floor(Math.log10(Math.max(least / unit, 1)));
  const steps = byTime && least > 500 && unit === 1 ? CLOCK_STEPS : [1, 2, 2.5, 5, 10].map((factor) => factor * power);
  return steps.find((step) => step >= least && step % unit === 0) ?? least;
}

/** @param {View} view @param {number} width */
export function drawAxis({ from, to, byTime }, width) {
  const step = stepOf(((to - from) * LABEL_WIDTH) / width, byTime);
  const [firstDay, lastDay] = [from, to].map((end) => iso(end).slice(0, 10));
  const [start, end] =
    step >= DAY ? [0, 10] : step < 1000 ? [11, 23] : step < 60_000 ? [11, 19] : [firstDay === lastDay ? 11 : 5, 16];
  const ticks = [];
  for (let place = Math.ceil(from / step) * step; place <= to; place += step) {
    const x = ((place - from) / (to - from)) * width;
    const label = byTime ? iso(place).slice(start, end) : String(place);
    const tick = el("span", "tick", x + label.length * 6.6 < width ? label : "");
    tick.style.left = `${x}px`;
    ticks.push(tick);
  }
  fill($("ticks"), ticks);
  fill(
    $("axis-title"),
    byTime ? `${firstDay}${firstDay === lastDay ? "" : ` to ${lastDay}`}, times in UTC` : "Record numbers",
  );
}
