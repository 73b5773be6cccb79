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
    "A menu of filters": ("", "#author"),
    "Typing a search": ("", "#search"),
}

DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
CLICK = """{
  const [before, targets, turn] = [location.hash, document.querySelectorAll(%r), %d];
  const target = targets[(turn + 1) %% targets.length];
  if (target.matches("input, select")) {
    target.value = target.matches("input") ? `map-${turn}` : "operator";
    target.dispatchEvent(new Event(target.matches("input") ? "input" : "change"));
  } else {
    target.click();
  }
  if (location.hash === before) throw new Error("the click did nothing");
}"""


def cpu_milliseconds(browser: Browser) -> float:
    metrics = {metric["name"]: metric["value"] for metric in browser.call("Performance.getMetrics")["metrics"]}
    return 1000 * float(metrics["ThreadTime"])


def time_click(browser: Browser, start: str, selector: str, turn: int) -> float:
    # The page remembers its last filters. A search for another number of spaces makes this one new.
    fresh = f"&q={'+' * (turn + 1)}" if selector == "#author" else ""
    browser.evaluate(f"location.hash = 'object=ConfigMap/shop/map-{turn % 10}&{start}{fresh}'; {DRAWN}")
    browser.evaluate(DRAWN)
    began = cpu_milliseconds(browser)
    browser.evaluate(CLICK % (selector, turn) + DRAWN)
    return cpu_milliseconds(browser) - began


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
                browser.call("Performance.enable")
                assert browser.text("#count") == f"{size:,} of {size:,}"
                print(f"{size:,} events: {page.stat().st_size / 1e6:.1f} MB, opens in {time.monotonic() - began:.1f} s")
            print(f"\n| Click | CPU ms at {SIZES[0]:,} | At {SIZES[1]:,} | Ratio |\n|---|---|---|---|")
            for label, (start, selector) in CLICKS.items():
                # In turns, so that a busy spell slows both alike.
                rounds = [
                    [time_click(one, start, selector, turn) for one in (small, large)] for turn in range(options.runs)
                ]
                few, many = (median(times) for times in zip(*rounds, strict=True))
                print(f"| {label} | {few:.1f} | {many:.1f} | {many / few:.1f} |", flush=True)


if __name__ == "__main__":
    main()
