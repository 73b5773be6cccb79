"""Plays one case on a control plane of its own, and keeps what each source saw of it."""

import gzip
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from harness import PATIENCE, Json
from harness.control_plane import answers_ready, free_port
from incidents.cases import Case
from incidents.client import holds
from incidents.files import Recording, question
from incidents.stage import Stage
from incidents.users import ADMIN

_SECONDS_BEFORE_THE_PAGE = 3  # An alert waits a while, so that a symptom is seen to last.
_first_start = threading.Lock()  # The first recorder makes the key that all of them use.


def play(case: Case, files: Recording, reckon: Path | None, live: bool) -> list[Json]:
    """Returns the case's entries for truth.json."""
    with ExitStack() as stack:
        s = Stage(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reckon-incident-"))), case.name)
        stack.callback(s.stop)
        s.start(case.custom_kinds)
        began = s.plane.audit_file.stat().st_size
        if reckon:
            stack.enter_context(_recorder(s, reckon, files))
        case.script(s)
        time.sleep(_SECONDS_BEFORE_THE_PAGE)
        assert not s.causes, "a cause has no page"
        if all(incident.over for incident in s.incidents):
            _check_health(s)
        _save_audit_log(s, began, files.audit)
        _save_objects(s, files.objects)
        if reckon and live:
            for about in [None, *(incident.symptom._asdict() for incident in s.incidents)]:
                _save_live_answer(s, reckon, files, about)
    healthy = {"page": f"None: {case.script.__doc__}", "symptom": None, "root_cause": None}
    entries = [incident.to_json() for incident in s.incidents] or [healthy]
    return [{"file": files.audit.name, "catalogue": case.catalogue, **entry} for entry in entries]


def _check_health(s: Stage) -> None:
    s.settle("")
    assert all(holds(node, "Ready") and not node["spec"].get("unschedulable") for node in s.cluster.items("Node"))
    assert all(each["status"]["phase"] == "Active" for each in s.cluster.items("Namespace"))
    assert all(each["status"]["phase"] == "Bound" for each in s.cluster.items("PersistentVolumeClaim"))
    for service in s.cluster.items("Service"):
        namespace, name = service["metadata"]["namespace"], service["metadata"]["name"]
        assert "selector" not in service["spec"] or s.cluster.has_endpoints(namespace, name), f"{name} has no endpoints"


def _environment(files: Recording) -> dict[str, str]:
    return {**os.environ, "XDG_CONFIG_HOME": str(files.config_home), "NO_PROXY": "127.0.0.1"}


@contextmanager
def _recorder(s: Stage, reckon: Path, files: Recording) -> Iterator[None]:
    shutil.rmtree(files.record, ignore_errors=True)
    port, log = free_port(), s.plane.folder / "record.log"
    command: list[str | Path] = [reckon, "record", "--data-dir", files.record]
    command += ["--kubeconfig", s.plane.kubeconfig(ADMIN), f"--health-probe-bind-address=127.0.0.1:{port}"]
    with ExitStack() as stack:
        with _first_start, log.open("wb") as output:
            process = subprocess.Popen(command, env=_environment(files), stdout=output, stderr=output)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            probes = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)  # It opens again for each request.
            s.until("reckon record", lambda: process.poll() is not None or answers_ready(probes))
        assert process.poll() is None, log.read_text()
        yield
        assert process.poll() is None, log.read_text()


def _save_audit_log(s: Stage, began: int, file: Path) -> None:
    log = s.plane.audit_file.read_bytes()
    log = log[: log.rindex(b"\n") + 1]
    began = log.rindex(b"\n", 0, began) + 1
    # Of the start-up only the Nodes and the CRDs are kept, so that a later change to one has a "before".
    kept = [b'"objectRef":{"resource":"%s"' % kind for kind in (b"nodes", b"customresourcedefinitions")]
    prelude = [line for line in log[:began].splitlines(keepends=True) if any(mark in line for mark in kept)]
    text = b"".join(prelude) + log[began:]
    text = text.replace(f"default-scheduler-{socket.gethostname()}".encode(), b"default-scheduler-control-plane")
    assert bytes(s.plane.folder) not in text, "the audit log names a local path"
    file.write_bytes(gzip.compress(text, mtime=0))


def _save_objects(s: Stage, file: Path) -> None:
    kinds = set(s.plane.run("kubectl", ["api-resources", "--verbs=list", "-o", "name"]).split())
    kinds -= {"componentstatuses", "events.events.k8s.io"}  # One probes fixed ports; the other repeats the Events.
    listed = json.loads(
        s.plane.run("kubectl", f"get {','.join(sorted(kinds))} -A -o json --show-managed-fields".split())
    )
    for item in listed["items"]:
        if item["kind"] == "Secret":
            item.pop("data", None)
            item["metadata"].get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    file.write_bytes(gzip.compress(json.dumps(listed).encode(), compresslevel=3))


def _save_live_answer(s: Stage, reckon: Path, files: Recording, about: Json | None) -> None:
    command: list[str | Path] = [reckon, "diagnose", "--live", *question(about), "-o", "json"]
    command += ["--kubeconfig", s.plane.kubeconfig(ADMIN)]
    done = subprocess.run(command, env=_environment(files), capture_output=True, text=True, timeout=2 * PATIENCE)
    answered = done.returncode in (0, 1) and done.stdout
    files.live(about).write_text(done.stdout if answered else json.dumps({"error": done.stderr.strip()}))
