"""Headless Chromium that reaches only 127.0.0.1, driven over its debugging pipe."""

import base64
import json
import os
import select
import signal
import subprocess
from pathlib import Path
from typing import Any

from harness import PATIENCE, Json, eventually
from harness.control_plane import find_program

FLAGS = """--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run --remote-debugging-pipe
    --disable-background-networking --disable-component-update --no-proxy-server --disable-smooth-scrolling"""
KEY_CODES = {"Tab": 9, "Enter": 13, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """A context manager. `events` has what the page did since it was opened: requests, errors and dialogs."""

    def __init__(self, folder: Path) -> None:
        command = [find_program("chromium"), *FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        # Chromium reads descriptor 3 and writes descriptor 4.
        wrapper = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh"]
        self._process = subprocess.Popen(
            [*wrapper, *command, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
            start_new_session=True,
        )
        self._unread, self._last_id = b"", 0
        self._session: Json = {}
        self._target: Json = {}
        self._url = ""
        self.events: list[Json] = []

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _receive(self) -> Json:
        assert self._process.stdout
        while b"\0" not in self._unread:
            ready = select.select([self._process.stdout], [], [], 2 * PATIENCE)[0]
            if not ready or not (more := os.read(self._process.stdout.fileno(), 1 << 20)):
                raise RuntimeError("Chromium does not answer")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message: Json = json.loads(text)
        return message

    def call(self, method: str, **parameters: object) -> Any:
        assert self._process.stdin
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._last_id:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def open(self, page: Path | str, width: int = 1400, height: int = 800, scheme: str = "light") -> None:
        """In a new tab, which replaces the last."""
        self._url = page if isinstance(page, str) else page.as_uri()
        self._session, last = {}, self._target
        self._target = self.call("Target.createTarget", url="about:blank")
        if last:
            self.call("Target.closeTarget", **last)
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self._session = self.call("Target.attachToTarget", flatten=True, **self._target)
        self.events = []
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.navigate", url=self._url)
        eventually(lambda: self.evaluate("location.protocol != 'about:' && document.readyState == 'complete'"))

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def text(self, selector: str) -> str:
        return str(self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent"))

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def wait_for(self, selector: str, text: str) -> None:
        def has_it() -> bool:
            shown = "\n".join(self.texts(selector))
            assert text in shown, shown[:2000]
            return True

        eventually(has_it, f"{text!r} in {selector}")

    def press(self, *keys: str) -> None:
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            self.call("Input.dispatchKeyEvent", type="keyDown" if text else "rawKeyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def enter(self, selector: str, value: str) -> None:
        """Into a box or a menu."""
        self.evaluate(f"""{{
            const box = document.querySelector({json.dumps(selector)});
            box.value = {json.dumps(value)};
            for (const type of ["input", "change"]) box.dispatchEvent(new Event(type));
        }}""")

    def click(self, selector: str, text: str = "") -> None:
        """With the mouse, on the first that has this text."""
        place = self.evaluate(f"""(async () => {{
            const all = () => [...document.querySelectorAll({json.dumps(selector)})];
            const found = () => all().find((one) => one.textContent.includes({json.dumps(text)}));
            found().scrollIntoView({{block: "nearest"}});
            await new Promise(requestAnimationFrame);  // A list that has scrolled is drawn anew.
            const box = found().getClientRects()[0];
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})()""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def back(self) -> None:
        self.evaluate("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })")

    def drag(self, selector: str, start: tuple[float, float], end: tuple[float, float] | None = None) -> None:
        """Between points given as shares of the element's size. Without an end it is a click."""
        box = self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        for kind, (x, y) in (("mousePressed", start), ("mouseMoved", end or start), ("mouseReleased", end or start)):
            place = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def trouble(self) -> list[Json]:
        """Script errors, blocked loads, and requests for anything but the page or its server."""
        home = self._url.split("#")[0].split("?")[0]
        requests = [event for event in self.events if event.get("method") == "Network.requestWillBeSent"]
        outside = [event for event in requests if not event["params"]["request"]["url"].startswith((home, "data:,"))]
        bad = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        return outside + [event for event in self.events if event.get("method") in bad]
