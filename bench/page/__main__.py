"""Times clicks on a report of 250,000 events against the same clicks on one of 2,500, in headless Chromium."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from harness.browser import Browser
from harness.pages import report_of, version
from harness.reckon import Reckon

SIZES = (2_500, 250_000)
EVENTS_AN_OBJECT = 125

# For each, the address that it starts from and what is clicked.
CLICKS = {
    "An event": ("", ".row"),
    "An object in the timeline": ("", ".lane-name"),
    "A step of a finding": ("", ".step"),
    "The tab Object": ("", "#tab-object"),
    "A field": ("tab=object", ".line"),
    "The tab Compare": ("", "#tab-compare"),
    "The tab Related": ("", "#tab-related"),
    "Only its events": ("", "#title .only"),
    "Zoom in": ("", "#zoom-in"),
    "Reset": ("kind=ConfigMap", "#reset"),
}

# From the click until the frame that shows its result is drawn. The wait for that frame to begin is left out.
TIMED_CLICK = """(async (start, selector, round) => {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  location.hash = `object=ConfigMap/shop/map-${round %% 10}&${start}`;
  await drawn();
  await drawn();
  const before = location.hash;
  const targets = document.querySelectorAll(selector);
  await new Promise(requestAnimationFrame);
  const began = performance.now();
  targets[(round + 1) %% targets.length].click();
  await new Promise((done) => setTimeout(done));
  if (location.hash === before) throw new Error(`a click on ${selector} did nothing`);
  return performance.now() - began;
})(%r, %r, %d)"""


def make_page(reckon: Reckon, size: int, objects: int) -> Path:
    """A fight over one ConfigMap, and steady changes to many."""
    events = [version(10 * i + 1, "fought", f"side-{i % 2}", {"mode": str(i % 2)}) for i in range(8)]
    events += [version(100 + i, f"map-{i % objects}", "operator", {"count": str(i)}) for i in range(size - 9)]
    return report_of(reckon, events)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench page", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the folder with the programs")
    parser.add_argument("--runs", type=int, default=15, help="of each click (default 15)")
    parser.add_argument("--objects", type=int, help="on both pages, and at least 10 (default: one for 125 events)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        with Browser(scratch / "small") as small, Browser(scratch / "large") as large:
            for browser, size in zip((small, large), SIZES, strict=True):
                reckon = Reckon(scratch / str(size), options.build.resolve() / "reckon")
                page = make_page(reckon, size, options.objects or size // EVENTS_AN_OBJECT)
                began = time.monotonic()
                browser.open(page)
                assert browser.text("#count") == f"{size:,} of {size:,}"
                print(f"{size:,} events: {page.stat().st_size / 1e6:.1f} MB, opens in {time.monotonic() - began:.1f} s")
            print(f"\n| Click | ms at {SIZES[0]:,} | ms at {SIZES[1]:,} | Ratio |\n|---|---|---|---|")
            for label, (start, selector) in CLICKS.items():
                # In turns, so that a busy spell slows both alike.
                scripts = [TIMED_CLICK % (start, selector, number) for number in range(options.runs)]
                rounds = [(small.evaluate(script), large.evaluate(script)) for script in scripts]
                few, many = (median(times) for times in zip(*rounds, strict=True))
                print(f"| {label} | {few:.1f} | {many:.1f} | {many / few:.1f} |", flush=True)


if __name__ == "__main__":
    main()
