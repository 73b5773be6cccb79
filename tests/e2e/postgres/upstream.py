"""CloudNativePG's own defaulting webhook. Its operator is the same program as its instance manager."""

import json
import ssl
import subprocess
from base64 import b64decode
from http.client import HTTPSConnection
from pathlib import Path

from harness import Json, eventually
from harness.control_plane import ControlPlane, free_port
from harness.pki import make_pair


def patched(document: Json, operations: list[Json]) -> Json:
    """RFC 6902, for members of objects."""
    for operation in operations:
        *parents, name = (step.replace("~1", "/") for step in operation["path"].split("/")[1:])
        place = document
        for parent in parents:
            place = place[parent]
        if operation["op"] == "remove":
            del place[name]
        else:
            place[name] = operation["value"]
    return document


def with_upstream_defaults(cluster: Json, plane: ControlPlane, manager: Path, folder: Path) -> Json:
    """The operator is configured as in its release's manifest, but watches an empty namespace and soon ends."""
    folder.mkdir()
    pair, port = make_pair(folder, "IP:127.0.0.1"), free_port()
    pair.key.rename(folder / "apiserver.key")
    trusted = ssl.create_default_context(cafile=pair.certificate.rename(folder / "apiserver.crt"))
    (folder / "kubeconfig").write_text(plane.kubeconfig_text(plane.tokens["admin"]))
    environment = {
        "KUBECONFIG": str(folder / "kubeconfig"),
        "MONITORING_QUERIES_CONFIGMAP": "cnpg-default-monitoring",
        "PLUGIN_SOCKET_DIR": str(folder),
        "WATCH_NAMESPACE": "kube-public",
        "WEBHOOK_CERT_DIR": str(folder),
    }
    request = {"uid": "u", "operation": "CREATE", "object": cluster}
    review = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    command = [str(manager), "controller", f"--webhook-port={port}", "--metrics-bind-address=0"]
    log = folder / "log"

    def ask() -> Json | None:
        if operator.poll() is not None:
            raise RuntimeError(f"upstream's operator ended: {log.read_text()}")
        connection = HTTPSConnection("127.0.0.1", port, context=trusted)
        try:
            path = "/mutate-postgresql-cnpg-io-v1-cluster"
            connection.request("POST", path, review, {"Content-Type": "application/json"})
            return dict(json.load(connection.getresponse())["response"])
        except ConnectionRefusedError:
            return None
        finally:
            connection.close()

    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as operator:
        try:
            return patched(cluster, json.loads(b64decode(eventually(ask, "upstream's webhook")["patch"])))
        finally:
            operator.kill()
