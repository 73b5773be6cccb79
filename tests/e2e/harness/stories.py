"""Starting points and checks that the telemetry and release-image tests share."""

import json
import re
import time

from harness import EXAMPLES, ROOT, Json, eventually
from harness.api import Api
from harness.control_plane import ControlPlane
from harness.leaks import files_holding, holds, pointers_holding
from harness.reckon import Reckon

CANARY = "canary-7f3a9c"
SECRET = ("v1", "Secret")
READ_ONLY = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]

SENSITIVE_PATH = re.compile(
    r"/secret(/password|/hash)?$|/object/metadata/annotations/kubectl.kubernetes.io/last-applied-configuration$"
    r"|/(object|body)/(data/[^/]+|spec/tls/key|spec/config/storage/files/\d+/contents/source)$"
)


def load_given(api: Api, controller: str, case: str) -> None:
    """Installs the example CRDs, and creates the objects that one of the controller's cases starts from."""
    api.install_crds(EXAMPLES / "crds" / controller)
    for obj in json.loads((ROOT / "tests/cases" / controller / f"{case}.json").read_text())["given"]:
        api.create(obj)


def decisions(reckon: Reckon) -> list[Json]:
    """Those that had all their inputs."""
    return [record for record in reckon.records() if record["type"] == "decision" and not record.get("suspended")]


def writes_after_restart(plane: ControlPlane, reckon: Reckon, *flags: str) -> list[str]:
    """Runs the operator on its earlier log until it has decided again, and a second more."""
    mark, before = plane.audit_mark(), len(decisions(reckon))
    operator = reckon.run(plane.kubeconfig, *flags)
    eventually(lambda: len(decisions(reckon)) > before, "a decision after the restart")
    time.sleep(1)
    operator.stop()
    return plane.writes(mark)


def refuse_and_quote(api: Api, sample: Json, resource: str, expression: str) -> None:
    """Makes the API server answer 422, quoting the CEL `expression`, whenever that holds "refuse-me" as in `sample`."""
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": f"quote-{resource}"}}
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [resource]}
    check = {"expression": f"!{expression}.contains('refuse-me')", "messageExpression": f"'bad: ' + {expression}"}
    policy = {"failurePolicy": "Ignore", "matchConstraints": {"resourceRules": [rule]}, "validations": [check]}
    api.create({**common, "kind": "ValidatingAdmissionPolicy", "spec": policy})
    binding = {"policyName": f"quote-{resource}", "validationActions": ["Deny"]}
    api.create({**common, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding})

    def quotes() -> bool:
        try:
            api.call("POST", api.path(sample, named=False) + "?dryRun=All", sample)
        except AssertionError as error:
            return " 422 " in str(error) and CANARY in str(error)
        return False

    eventually(quotes, "the policy to take effect")


def check_no_leak(api: Api, reckon: Reckon, secret: str) -> None:
    """In no file, output or Event, and in the decoded log only at sensitive paths."""
    assert not (files := files_holding(reckon.folder, secret)), files
    assert not holds(json.dumps(api.items(("v1", "Event"))), secret)
    commands = [["log"], ["log", "-o", "json"], ["replay"], ["get", "secrets", "-A", "-o", "yaml"]]
    for verb, *rest in commands:
        done = reckon(verb, reckon.data_dir, *rest)
        assert not holds(done.stdout + done.stderr, secret), verb
    places = {place for record in reckon.records("--show-secrets") for place in pointers_holding(record, secret)}
    assert places, "the search must find the secret where it belongs"
    strays = [place for place in places if not SENSITIVE_PATH.search(place)]
    assert not strays, strays
