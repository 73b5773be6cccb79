"""CloudNativePG's own operator is the oracle: reckon must admit, build and keep what it does.

Each operator builds every manifest on a control plane of its own, and then the other takes over.
"""

import pytest

from harness.cloudnative_pg import installed_program
from postgres.oracle.admission import variants
from postgres.oracle.excuses import Row, added, anyhow, both_zero, omitted, reordered, requoted, respelt
from postgres.oracle.fleet import play
from postgres.oracle.manifests import COLLECTED, all_manifests
from postgres.oracle.objects import Difference, comparable, differences, undisturbed
from postgres.oracle.site import RECKON, UPSTREAM

pytestmark = pytest.mark.postgres

# Where reckon differs on purpose. The kind `stored` is an object just after admission. `refusal` is a field that reckon
# does not support, and `invalid` one that it finds wrong.
# fmt: off
INTENDED = [
    Row("refusal", "*.alpha.cnpg.io/livenessPinger *.cnpg.io/podPatch *.cnpg.io/validation", anyhow,
        "These annotations are not supported"),
    Row("invalid", "spec.storage.size spec.resources.requests.example.com/gpu", anyhow,
        "Kubernetes would refuse a volume of size 0, or any request above its limit"),
    Row("invalid", "*.excludePatterns*", anyhow,
        "A bad pattern is refused even while slots are off, since it would stop the instances once they are on"),
    Row("stored Cluster Pooler Pod Service PodMonitor",
        "*.resources *.image *.metadata *.serviceTemplate.spec *.targetPort *.env.*.value *.failoverQuorum "
        "*.syncReplicaElectionConstraint *.namespaceSelector *.tlsConfig.cert", both_zero,
        "Upstream writes the zero values of its Go types"),
    Row("stored Cluster Pod", "*.resources.* *.minApplyDelay *.metricsQueriesTTL *.validUntil", respelt,
        "Upstream respells quantities, durations and times"),
    Row("Cluster Pooler", "status.*", both_zero, "Empty parts of a status are left out"),
    Row("Cluster", "status.availableArchitectures status.cloudNativePG*Hash", omitted,
        "They describe upstream's binary, and serve its in-place updates"),
    Row("Cluster", "status.conditions.BackupsOnSchedule status.conditions.SynchronousQuorum", added,
        "Conditions of reckon's own"),
    Row("Cluster", "status.certificates.expirations.*-pooler status.systemID status.timelineID", added,
        "reckon also reports the Poolers' certificate, a hibernating Cluster's ID and a replica cluster's timeline"),
    Row("*", "metadata.ownerReferences.0.blockOwnerDeletion", added,
        "It is set on all that reckon creates, and not only on Pods, Jobs and a Pooler's objects"),
    Row("Pod", "metadata.annotations.cnpg.io/podEnvHash", omitted, "Both operators go by cnpg.io/podSpec"),
    Row("Job", "spec.template.spec.containers.*.command", requoted,
        "SQL is quoted in another way, `$` is doubled so that the kubelet keeps it, and flags come in another order"),
    Row("Job", "*.volumes(order) *.volumeMounts(order)", reordered, "SQL files are mounted in another order"),
    Row("Job", "*.volumes.*-post-init-* *.join.volumeMounts./etc/post-init-*", omitted,
        "SQL files are mounted only in the Job that runs them"),
    Row("Job", "(object)", anyhow,
        "A standby is always cloned from the primary, never from a snapshot",
        names="*-[2-9]-join *-[2-9]-snapshot-recovery"),
    Row("PersistentVolumeClaim", "spec.dataSource spec.dataSourceRef", omitted, "So its volume has no source",
        names="*-[2-9]"),
    Row("Job", "*.labels.app.kubernetes.io/version", lambda theirs, ours: int(ours) < int(theirs),
        "The label names the data's version until an upgrade has succeeded", names="*-major-upgrade"),
    Row("Secret", "data.*jdbc-uri", lambda theirs, ours: theirs.replace("+", "%20") == ours,
        "A space in a user's name is %20"),
    Row("PodMonitor", "*.scheme", lambda theirs, ours: theirs.lower() == ours, "The scheme is in lower case"),
    Row("Deployment Service", "metadata.annotations.cnpg.io/poolerSpecHash", anyhow,
        "A Pooler's Deployment has another hash, and its Service none"),
    Row("Role RoleBinding ServiceAccount", "metadata.labels.app.kubernetes.io/* metadata.labels.cnpg.io/*", added,
        "A Pooler's Role, RoleBinding and ServiceAccount are labelled like its other objects"),
    Row("Role", "rules.secrets.resourceNames", reordered, "A Pooler's Role names its Secrets in order, once each"),
    Row("Role", "rules.secrets.resourceNames", lambda theirs, ours: reordered(theirs, ["db-pooler", *ours]),
        "A Pooler with serverTLSSecret gets no access to the Secret CLUSTER-pooler, which it never reads"),
    Row("Pooler", "status.secrets.pgBouncerSecrets status.phaseReason", omitted,
        "Nor does its status name that Secret. A paused Pooler gives no reason"),
    Row("Backup", "metadata.annotations.cnpg.io/operatorVersion", omitted, "A scheduled Backup names no operator"),
    Row("Backup", "status.snapshotBackupStatus.elements(order)", reordered, "Snapshots are listed by name"),
    Row("VolumeSnapshot", "metadata.annotations.cnpg.io/snapshot*Time", omitted, "Nothing reads them"),
    Row("VolumeSnapshot", "metadata.annotations.cnpg.io/onlineBackup", lambda theirs, ours: ours == "true",
        "Upstream writes false for an online snapshot"),
]
# fmt: on

MANIFESTS = all_manifests()
each_manifest = pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest.name)


@pytest.fixture(scope="module")
def barman_plugin():
    return installed_program("RECKON_BARMAN_PLUGIN")


@pytest.fixture(scope="module")
def selected(request):
    """The manifests that the tests of this run look at, so that `-k "oracle and own/pods"` is quick."""
    tests = [item for item in request.session.items if item.module is request.module]
    if any(test.function is test_every_intended_difference_still_occurs for test in tests):
        return MANIFESTS
    return list(dict.fromkeys(test.callspec.params["manifest"] for test in tests if "manifest" in test.fixturenames))


@pytest.fixture(scope="module")
def upstream(tmp_path_factory, barman_plugin, selected):
    return play(tmp_path_factory.mktemp("upstream-first"), barman_plugin, selected, [UPSTREAM, RECKON, UPSTREAM])


@pytest.fixture(scope="module")
def ours(tmp_path_factory, barman_plugin, selected):
    return play(tmp_path_factory.mktemp("reckon-first"), barman_plugin, selected, [RECKON, UPSTREAM])


def rows_for(difference):
    return [row for row in INTENDED if row.covers(difference)]


def unintended(found):
    return [difference for difference in found if not rows_for(difference)]


def as_differences(refusal):
    return [
        Difference("refusal" if "not supported" in cause else "invalid", "", cause.split(":")[0], "accepted", cause)
        for cause in refusal.causes
    ]


def in_verdicts(theirs, ours):
    if ours.refusal:
        return as_differences(ours)
    return differences({"stored/": theirs.stored}, {"stored/": ours.stored})


def in_objects(upstream, ours, manifest):
    if refusals := ours.refusals[manifest.namespace]:
        return [difference for refusal in refusals for difference in as_differences(refusal)]
    return differences(*(comparable(side.readings[0].objects[manifest.namespace]) for side in (upstream, ours)))


def check_takeover(before, after, manifest):
    assert not differences(*(undisturbed(reading.objects[manifest.namespace]) for reading in (before, after)))


@pytest.mark.parametrize("name", [variant.name for variant in variants() if not variant.valid])
def test_reckon_refuses_what_upstream_refuses(upstream, ours, name):
    assert "denied the request" in upstream.verdicts[name].refusal
    assert "denied the request" in ours.verdicts[name].refusal


@pytest.mark.parametrize("name", [variant.name for variant in variants() if variant.valid])
def test_reckon_admits_what_upstream_admits_with_the_same_defaults(upstream, ours, name):
    assert not upstream.verdicts[name].refusal
    assert not unintended(in_verdicts(upstream.verdicts[name], ours.verdicts[name]))


@each_manifest
def test_a_manifest_gets_the_same_defaults(upstream, ours, manifest):
    names = [name for name in upstream.verdicts if name.startswith(f"{manifest.name}: ")]
    assert names
    for name in names:
        assert not upstream.verdicts[name].refusal
        assert not unintended(in_verdicts(upstream.verdicts[name], ours.verdicts[name]))


@each_manifest
def test_a_manifest_gives_the_same_objects(upstream, ours, manifest):
    assert not upstream.refusals[manifest.namespace]
    assert not upstream.readings[0].unsettled[manifest.namespace]
    assert not ours.readings[0].unsettled[manifest.namespace]
    assert not unintended(in_objects(upstream, ours, manifest))


@each_manifest
def test_reckon_takes_over_and_hands_back(upstream, ours, manifest):
    built, taken, returned = upstream.readings
    assert ours.refusals[manifest.namespace] or not taken.unsettled[manifest.namespace]
    assert not returned.unsettled[manifest.namespace]
    check_takeover(built, taken, manifest)
    check_takeover(built, returned, manifest)


@each_manifest
def test_upstream_takes_over_what_reckon_built(ours, manifest):
    if ours.refusals[manifest.namespace]:
        pytest.skip("reckon refuses it")
    built, taken = ours.readings
    assert not taken.unsettled[manifest.namespace]
    check_takeover(built, taken, manifest)


@pytest.mark.skipif(not COLLECTED.exists(), reason="some rows may be for the collected manifests")
def test_every_intended_difference_still_occurs(upstream, ours):
    found = [difference for manifest in MANIFESTS for difference in in_objects(upstream, ours, manifest)]
    for name, verdict in upstream.verdicts.items():
        found += [] if verdict.refusal else in_verdicts(verdict, ours.verdicts[name])
    assert {row for difference in found for row in rows_for(difference)} == set(INTENDED)
