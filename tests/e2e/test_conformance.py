"""The simulator's API server answers as this table says. A real one must too, so that the model cannot drift."""

import json

import yaml

from harness import EXAMPLES, ROOT, eventually
from harness.fields import follow

TABLE = ROOT / "tests/simulator/conformance.yaml"


def play(api, step):
    method, path = step["send"].split()
    body = json.dumps(step["body"]).encode() if "body" in step else None
    media = "application/merge-patch+json" if method == "PATCH" else "application/json"
    status, text = api._exchange(method, path, body, media)
    if "watch=1" in path:
        return status, [json.loads(line) for line in text.splitlines()]
    return status, json.loads(text) if text.startswith("{") else {}


def test_a_real_api_server_answers_as_the_simulated_one(new_plane, namespace):
    plane = new_plane()
    api = plane.api
    api.install_crds(EXAMPLES / "crds/aks-pool")
    api.ensure_namespace(namespace)
    variables = {"ns": namespace}
    problems = []
    for written in yaml.safe_load(TABLE.read_text()):
        text = json.dumps(written)
        for name, value in variables.items():
            text = text.replace(f"<{name}>", value)
        step = json.loads(text)
        if step.get("restart"):
            plane.stop_api_server()
            plane.start_api_server()
            eventually(lambda step=step: play(api, step)[0] != 429, "the watch cache")
        status, reply = play(api, step)
        wrong = [] if status == step["status"] else ["the status"]
        wrong += [pointer for pointer, value in step.get("has", {}).items() if follow(reply, pointer) != value]
        wrong += [
            pointer for pointer, value in step.get("differs", {}).items() if follow(reply, pointer) in (None, value)
        ]
        if wrong:
            problems.append(f"{step['rule']}: {wrong} in {status} {reply}")
        variables |= {name: follow(reply, pointer) or "" for name, pointer in step.get("keep", {}).items()}
    assert not problems, "\n".join(problems)
