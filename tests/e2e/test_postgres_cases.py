import pytest

from harness import EXAMPLES, UPSTREAM, eventually
from harness.api import read_manifests, ref
from harness.cases import find_cases
from harness.monitoring import metrics

SAMPLES = UPSTREAM / "postgres/samples"
OUTDATED = "upstream-cluster-refused"  # It expects walStorage and minSyncReplicas to be refused.
CASES = [case for case in find_cases("postgres", "postgres") if str(case) != OUTDATED]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(run_case, case):
    run_case(case, "--controllers", "postgres")


if SAMPLES.exists():

    def test_each_upstream_sample_is_accepted(shared_plane, reckon, namespace):
        plane = shared_plane("upstream")
        plane.api.install_crds(UPSTREAM / "postgres/crds")
        created = []
        for file in sorted(SAMPLES.glob("*.yaml")):
            (sample,) = read_manifests(file)
            sample["metadata"]["namespace"] = namespace
            created.append(plane.api.create(sample))
        reckon.run(plane.kubeconfig, "--controllers", "postgres")

        accepted = {
            "Cluster": {"/status/phase": "Setting up primary"},
            "Backup": {"/status/phase": "pending", "/status/error": None},
            "Pooler": {"/status/phase": "active", "/status/error": None},
            "ScheduledBackup": {"/status/lastCheckTime": {"$any": True}, "/status/error": None},
        }
        for sample in created:
            plane.api.wait_for(sample, accepted[sample["kind"]])


def test_a_cluster_that_drops_its_wal_volumes_is_looked_after_and_counted_as_failing(plane, api, reckon, namespace):
    api.install_crds(EXAMPLES / "crds/postgres")
    kind = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster"}
    spec = {"instances": 2, "imageName": "registry.example/postgresql:15.8", "storage": {"size": "1Gi"}}
    status = {"currentPrimary": "db-1", "targetPrimary": "db-1"}
    cluster = api.create({**kind, "metadata": {"namespace": namespace, "name": "db"}, "spec": spec, "status": status})
    for name, role in (("db-1", "PG_DATA"), ("db-1-wal", "PG_WAL")):
        metadata = {
            "namespace": namespace,
            "name": name,
            "labels": {"cnpg.io/cluster": "db", "cnpg.io/pvcRole": role},
            "annotations": {"cnpg.io/pvcStatus": "ready"},
            "ownerReferences": [{**kind, "name": "db", "controller": True}],
        }
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        api.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": claim})
    operator = reckon.run(plane.kubeconfig, "--controllers", "postgres", "--metrics-bind-address=127.0.0.1:0")

    api.wait_for(cluster, {"/status/phaseReason": {"$regex": "db-1-wal is in use.*no Pod is made for db-1 "}})
    api.wait_for(ref(("v1", "Secret"), namespace, "db-server"))
    api.wait_for(cluster, {"/status/instanceNames": ["db-1"]})
    eventually(lambda: metrics(operator)['reckon_failing_objects{controller="postgres"}'] == 1, "the metric")
    operator.stop()
    assert api.items(("v1", "Pod"), namespace) == api.items(("batch/v1", "Job"), namespace) == []
    reckon.check_replay()


def test_only_the_objects_that_need_a_missing_kind_wait_for_it(new_plane, reckon, namespace, tmp_path):
    plane = new_plane()
    crds = (EXAMPLES / "crds/postgres/crds.yaml").read_text().split("\n---\n")
    served = [crd for crd in crds if "{kind: Cluster," in crd or "{kind: Backup," in crd]
    (tmp_path / "crds.yaml").write_text("\n---\n".join(served))
    plane.api.install_crds(tmp_path / "crds.yaml")

    def create(kind, name, spec):
        metadata = {"namespace": namespace, "name": name}
        return plane.api.create(
            {"apiVersion": "postgresql.cnpg.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
        )

    spec = {"storage": {"size": "1Gi"}, "backup": {"volumeSnapshot": {"className": "fast"}}}
    source = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "old"}
    create("Cluster", "db", spec)
    copy = create("Cluster", "copy", spec | {"bootstrap": {"recovery": {"volumeSnapshots": {"storage": source}}}})
    backup = create("Backup", "b", {"cluster": {"name": "db"}, "method": "volumeSnapshot"})
    operator = reckon.run(plane.kubeconfig, "--controllers", "postgres", "--metrics-bind-address=127.0.0.1:0")

    plane.api.wait_for(copy, {"/status/phaseReason": {"$regex": "does not serve VolumeSnapshot"}})
    plane.api.wait_for(backup, {"/status/error": {"$regex": "VolumeSnapshot"}})
    plane.api.wait_for(ref(("batch/v1", "Job"), namespace, "db-1-initdb"))
    assert metrics(operator)['reckon_ready{check="kinds"}'] == 1
    operator.stop()
    reckon.check_replay()
