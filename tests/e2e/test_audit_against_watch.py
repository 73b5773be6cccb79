"""Several users do random things to a real control plane. Its audit log must tell the same history as a watch."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually
from harness.api import CRDS, Api, ref
from harness.control_plane import WRITE_VERBS, ControlPlane
from harness.fields import follow

SEEDS = int(os.environ.get("RECKON_AUDIT_SEEDS", "3"))
STEPS = 70
USERS = ("ada", "ben", "cleo")
POD, MAP, DEPLOYMENT, JOB = ("v1", "Pod"), ("v1", "ConfigMap"), ("apps/v1", "Deployment"), ("batch/v1", "Job")
SERVICE_ACCOUNT, WIDGET, NAMESPACE = ("v1", "ServiceAccount"), ("example.com/v1", "Widget"), ("v1", "Namespace")
KINDS = (POD, MAP, DEPLOYMENT, JOB, SERVICE_ACCOUNT, WIDGET)
HOLD = "example.com/hold"
CONTAINER = {"containers": [{"name": "main", "image": "app:1"}]}
BODIES = {
    POD: {"spec": CONTAINER},
    MAP: {"data": {"a": "b"}},
    DEPLOYMENT: {
        "spec": {
            "selector": {"matchLabels": {"a": "b"}},
            "template": {"metadata": {"labels": {"a": "b"}}, "spec": CONTAINER},
        }
    },
    JOB: {"spec": {"template": {"spec": {**CONTAINER, "restartPolicy": "Never"}}}},
    SERVICE_ACCOUNT: {},
    WIDGET: {"spec": {"replicas": 1}},
}
WIDGETS = {
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
                "subresources": {
                    "status": {},
                    "scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"},
                },
            }
        ],
    },
}
POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "RequestResponse", "verbs": sorted(WRITE_VERBS)}],
}
REFUSALS = (400, 403, 404, 409, 422, 500)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    (folder / "policy.json").write_text(json.dumps(POLICY))
    with ControlPlane(folder, ["--audit-policy-file=policy.json"], garbage_collector=True, users=USERS) as plane:
        plane.api.call("POST", CRDS, WIDGETS)
        eventually(lambda: plane.api.call("GET", plane.api.path(ref(WIDGET), named=False)))
        yield plane


class Users:
    """Each step is one request. `did` notes who brought about what, by UID, for the requests that succeed."""

    def __init__(self, plane, namespace, seed):
        self.admin, self.namespace, self.random = plane.api, namespace, random.Random(seed)
        self.apis = {user: Api(plane.port, plane.ca_file, plane.tokens[user]) for user in USERS}
        self.did, self.deleters, self.count, self.deleted_namespace = {}, {}, 0, False

    def step(self):
        self.count += 1
        self.user = self.random.choice(USERS)
        objects = [obj for kind in KINDS for obj in self.admin.items(kind, self.namespace)]
        pods = [obj for obj in objects if obj["kind"] == "Pod"]
        scalable = [obj for obj in objects if obj["kind"] in ("Deployment", "Widget")]
        choices = [(self.create, [objects])] * 5 + [(self.delete_collection, KINDS)]
        choices += [(action, objects) for action in (self.patch, self.update, self.delete, self.release)]
        choices += [(action, pods) for action in (self.bind, self.bind, self.evict, self.finish, self.debug)]
        choices += [(self.scale, scalable)] * 2
        action, targets = self.random.choice([choice for choice in choices if choice[1]])
        action(self.random.choice(targets))

    def send(self, method, path, body=None):
        dry_run = self.random.random() < 0.08
        if dry_run and method == "DELETE":
            body = {**body, "dryRun": ["All"]}
        elif dry_run:
            path += "?dryRun=All"
        reply = self.apis[self.user].call(method, path, body, allow=REFUSALS)
        return None if dry_run else reply

    def write(self, method, obj, subresource, body, pointer, value):
        if self.send(method, self.admin.path(obj) + subresource, body) and follow(obj, pointer) != value:
            self.did.setdefault((obj["metadata"]["uid"], pointer), []).append(self.user)

    def create(self, objects):
        kind = self.random.choice((POD, POD, *KINDS))
        metadata = {
            "namespace": self.namespace,
            "name": f"o{self.random.randrange(4)}",
            "labels": {"half": self.random.choice("ab")},
        }
        if self.random.random() < 0.3:
            metadata["finalizers"] = [HOLD]
        owners = [obj for obj in objects if obj["kind"] in ("ConfigMap", "Deployment", "Job")]
        if owners and self.random.random() < 0.5:
            owner = self.random.choice(owners)
            identity = {name: owner["metadata"][name] for name in ("name", "uid")}
            metadata["ownerReferences"] = [
                {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "blockOwnerDeletion": True, **identity}
            ]
        obj = {"apiVersion": kind[0], "kind": kind[1], "metadata": metadata, **BODIES[kind]}
        if created := self.send("POST", self.admin.path(obj, named=False), obj):
            self.did[created["metadata"]["uid"], "/metadata/uid"] = [self.user]

    def patch(self, obj):
        value = str(self.count)
        self.write("PATCH", obj, "", {"metadata": {"labels": {"step": value}}}, "/metadata/labels/step", value)

    def update(self, obj):
        value = str(self.count)
        changed = {**obj, "metadata": {**obj["metadata"], "labels": {**obj["metadata"]["labels"], "step": value}}}
        self.write("PUT", obj, "", changed, "/metadata/labels/step", value)

    def release(self, obj):
        rest = [name for name in obj["metadata"].get("finalizers", []) if name != HOLD]
        metadata = {"finalizers": rest, "resourceVersion": obj["metadata"]["resourceVersion"]}
        self.send("PATCH", self.admin.path(obj), {"metadata": metadata})

    def scale(self, obj):
        count = self.random.randrange(3)
        scale = {
            "apiVersion": "autoscaling/v1",
            "kind": "Scale",
            "metadata": {name: obj["metadata"][name] for name in ("namespace", "name")},
            "spec": {"replicas": count},
        }
        self.write(self.random.choice(("PATCH", "PUT")), obj, "/scale", scale, "/spec/replicas", count)

    def bind(self, pod):
        binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"kind": "Node", "name": "node-a"}}
        if self.random.random() < 0.5:
            binding["metadata"]["uid"] = pod["metadata"]["uid"]
        self.write("POST", pod, "/binding", binding, "/spec/nodeName", "node-a")

    def finish(self, pod):
        phase = self.random.choice(("Running", "Succeeded"))
        self.write("PATCH", pod, "/status", {"status": {"phase": phase}}, "/status/phase", phase)

    def debug(self, pod):
        containers = [{"name": "debug", "image": "app:1"}]
        self.send("PATCH", self.admin.path(pod) + "/ephemeralcontainers", {"spec": {"ephemeralContainers": containers}})

    def options(self):
        policy = self.random.choice(("Background", "Foreground", "Orphan", None))
        return {"propagationPolicy": policy, "gracePeriodSeconds": self.random.choice((None, None, 0, 600))}

    def deleted(self, objects):
        for obj in objects:
            self.deleters.setdefault(obj["metadata"]["uid"], []).append(self.user)

    def delete(self, obj):
        if self.send("DELETE", self.admin.path(obj), self.options()):
            self.deleted([obj])

    def evict(self, pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
        if self.send("POST", self.admin.path(pod) + "/eviction", eviction):
            self.deleted([pod])

    def delete_collection(self, kind):
        path = (
            self.admin.path(ref(kind, self.namespace), named=False)
            + "?labelSelector=half%3D"
            + self.random.choice("ab")
        )
        self.deleted((self.send("DELETE", path, self.options()) or {}).get("items", []))

    def delete_namespace(self):
        """With no kubelet, the Pods are for us to end."""
        api = self.apis[self.user]
        self.deleted([api.call("DELETE", f"/api/v1/namespaces/{self.namespace}")])
        self.deleted_namespace = True

        def is_gone():
            for obj in [obj for kind in KINDS for obj in api.items(kind, self.namespace)]:
                if "deletionTimestamp" in obj["metadata"]:
                    api.destroy(obj)
            return not api.get(ref(NAMESPACE, name=self.namespace))

        eventually(is_gone, "the namespace to go", pause=0.5)


def comparable(obj):
    """Without what only the server knows of a version that no reply has: its number and its exact times."""
    obj = json.loads(json.dumps(obj))
    for name in ("resourceVersion", "managedFields"):
        obj["metadata"].pop(name, None)
    obj["metadata"]["deletionTimestamp"] = "deletionTimestamp" in obj["metadata"]
    for condition in follow(obj, "/status/conditions") or []:
        condition.pop("lastTransitionTime", None)
    return obj


def by_uid(objects):
    return {obj["metadata"]["uid"]: comparable(obj) for obj in objects}


def add_step(steps, step):
    if not steps or steps[-1] != step:
        steps.append(step)


def watched_lives(events):
    lives = {}
    for event in events:
        add_step(
            lives.setdefault(event["object"]["metadata"]["uid"], []),
            "gone" if event["type"] == "DELETED" else comparable(event["object"]),
        )
    return lives


def imported_lives(records):
    """By UID: the versions; who changed each field, in order; and who is said to have deleted it."""
    lives, authors, deleters, last = {}, {}, {}, {}
    for record in records:
        name, user = (record.get("kind"), record.get("name")), record.get("actor", {}).get("user")
        if record["type"] == "delete":
            uid = last.pop(name)["metadata"]["uid"]
            lives[uid].append("gone")
            assert deleters.setdefault(uid, user) == user, f"{name} was marked and deleted by different users"
        elif record["type"] == "object":
            obj, before = record["object"], last.get(name)
            uid, last[name] = obj["metadata"]["uid"], obj
            add_step(lives.setdefault(uid, []), comparable(obj))
            fields = ("/metadata/labels/step", "/spec/replicas", "/spec/nodeName", "/status/phase")
            for pointer in fields if before else ["/metadata/uid"]:
                if follow(obj, pointer) != follow(before, pointer):
                    authors.setdefault((uid, pointer), []).append(user)
            if "deletionTimestamp" in obj["metadata"]:
                deleters.setdefault(uid, user)
    return lives, authors, deleters


def observe(plane, namespace, since):
    """What exists, and every watch event on the way there. None while the garbage collector is still at work."""
    paths = [plane.api.path(ref(kind, namespace), named=False) + "?" for kind in KINDS]
    paths.append(f"/api/v1/namespaces?fieldSelector=metadata.name%3D{namespace}&")

    def existing():
        objects = [obj for kind in KINDS for obj in plane.api.items(kind, namespace)]
        return [obj for obj in [*objects, plane.api.get(ref(NAMESPACE, name=namespace))] if obj]

    before = existing()
    with ThreadPoolExecutor(len(paths)) as threads:
        watches = threads.map(
            lambda path: plane.api.watch(f"{path}watch=1&resourceVersion={since}&timeoutSeconds=1"), paths
        )
        events = [event for each in watches for event in each]
    return (before, events) if existing() == before else None


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_audit_log_tells_what_a_watch_does_and_who_did_it(audited, reckon, seed):
    api, namespace, mark = audited.api, f"seed-{seed}", audited.audit_mark()
    since = api.call("GET", "/api/v1/namespaces")["metadata"]["resourceVersion"]
    api.ensure_namespace(namespace)
    users = Users(audited, namespace, seed)
    for _ in range(STEPS):
        users.step()
    if seed % 3 == 0:
        users.delete_namespace()

    def check():
        existing, events = observe(audited, namespace, since) or (None, None)
        assert events, "it is not at rest"
        entries = [
            entry
            for entry in audited.requests(mark)
            if namespace in entry["requestURI"].partition("?")[0].split("/")
            or follow(entry, "/objectRef/name") == namespace
        ]
        (log := reckon.folder / "audit.log").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        lives, authors, deleters = imported_lives(reckon.records(source=log))
        watched = watched_lives(events)
        for uid in watched.keys() | lives.keys():
            assert lives.get(uid) == watched.get(uid)
        final = reckon.json("get", log, "all", "-A")["items"]
        assert by_uid(final) == by_uid(existing)
        return authors, deleters, events

    # A controller's entry is written a moment after its change.
    authors, deleters, events = eventually(check, "the histories to agree", timeout=20)
    assert len(users.did) > 5 and {key: authors.get(key) for key in users.did} == users.did
    owned = {e["object"]["metadata"]["uid"] for e in events if "ownerReferences" in e["object"]["metadata"]}
    for uid, deleter in deleters.items():
        first_user = users.deleters.get(uid, [None])[0]
        controller_may_have = uid in owned or users.deleted_namespace
        assert deleter == first_user or (deleter == "admin" and controller_may_have), (uid, deleter, first_user)
    assert users.deleters.keys() <= deleters.keys()
