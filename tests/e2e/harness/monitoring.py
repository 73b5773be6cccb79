"""An operator's own log lines, probes and metrics."""

import json
import re
import urllib.error
import urllib.request

from harness import PATIENCE, Json, eventually
from harness.reckon import Operator

PORTS = ("--metrics-bind-address=127.0.0.1:0", "--health-probe-bind-address=127.0.0.1:0")


def lines(operator: Operator, message: str = "") -> list[Json]:
    whole = [json.loads(line) for line in operator.output.splitlines(keepends=True) if re.match(r"{.*\n", line)]
    return [line for line in whole if message in line["msg"]]


def url_of(operator: Operator, what: str) -> str:
    operator.wait_for_output(f"serving {what}")
    return f"http://{lines(operator, f'serving {what}')[0]['address']}"


def fetch(url: str) -> tuple[int, str]:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=PATIENCE) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def probe(operator: Operator, path: str) -> tuple[int, str]:
    return fetch(url_of(operator, "probes") + path)


def wait_until_ready(operator: Operator) -> None:
    def ready() -> bool:
        status, text = probe(operator, "/readyz")
        assert status == 200, text
        return True

    eventually(ready, "readiness")


def wait_until_unready(operator: Operator, check: str) -> str:
    """Returns what that check says."""

    def complaint() -> str | None:
        status, text = probe(operator, "/readyz")
        found = re.search(rf"^\[-\]{check} failed: (.*)", text, re.MULTILINE)
        return found[1] if found and status == 503 else None

    return eventually(complaint, f"the check {check} to fail")


def metrics_text(operator: Operator) -> str:
    status, text = fetch(url_of(operator, "metrics") + "/metrics")
    assert status == 200, text
    return text


def metrics(operator: Operator) -> dict[str, float]:
    """By series, as it is written: name{label="value"}."""
    samples = [line.rpartition(" ") for line in metrics_text(operator).splitlines() if not line.startswith("#")]
    return {series: float(value) for series, _, value in samples}
