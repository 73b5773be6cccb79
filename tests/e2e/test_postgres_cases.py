import pytest

from harness import UPSTREAM
from harness.api import read_manifests
from harness.cases import find_cases

SAMPLES = UPSTREAM / "postgres/samples"
REFUSED = {"cluster-example-with-volume-snapshot": ["spec.backup.barmanObjectStore", "spec.walStorage"]}


@pytest.mark.parametrize("case", find_cases("postgres", "postgres"), ids=str)
def test_case(run_case, case):
    run_case(case, "--controllers", "postgres")


if SAMPLES.exists():

    def test_each_upstream_sample_is_accepted_or_refused_by_its_paths(shared_plane, reckon, namespace):
        plane = shared_plane("upstream")
        plane.api.install_crds(UPSTREAM / "postgres/crds")
        created = {}
        for file in sorted(SAMPLES.glob("*.yaml")):
            (sample,) = read_manifests(file)
            sample["metadata"]["namespace"] = namespace
            created[file.stem] = plane.api.create(sample)
        reckon.run(plane.kubeconfig, "--controllers", "postgres")

        accepted = {
            "Cluster": {"/status/phase": "Setting up primary"},
            "Backup": {"/status/phase": "pending", "/status/error": None},
            "Pooler": {"/status/phase": "active", "/status/error": None},
            "ScheduledBackup": {"/status/lastCheckTime": {"$any": True}, "/status/error": None},
        }
        for name, sample in created.items():
            if name in REFUSED:
                found = plane.api.wait_for(sample, {"/status/phase": "Invalid cluster definition"})
                named = [word[:-1] for word in found["status"]["phaseReason"].split() if word.endswith(":")]
                assert named == REFUSED[name]
            else:
                plane.api.wait_for(sample, accepted[sample["kind"]])
