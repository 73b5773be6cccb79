"""`reckon bench`, as a user meets it. Baselines are edited, so that no timing decides a test."""

import json

import pytest

from harness import EXAMPLES, ROOT

SMALL = ("bench", "--controllers=vsphere", "--objects=8", "--rounds=3")
REDUCER = "reduce vsphere/VSphereCluster"


def names(rows):
    return [row["name"] for row in rows]


def generous(result):
    """As if it had been measured on a far slower build."""
    return {**result, "costs": [{**cost, "units": 1e9, "seconds": 1e4} for cost in result["costs"]]}


def test_it_measures_every_controller_by_stage_reconciler_and_object(reckon):
    result = reckon.json("bench", "--pools", "16", "--changes", "200", "--rounds", "1")
    assert result["scope"].startswith("engine only")
    assert result["events"] > 1000 and result["reconcilesPerSecond"] > 0
    assert names(result["stages"]) == ["parse", "fold", "reduce", "diff", "log"]
    assert names(result["controllers"]) == ["aks-pool", "postgres", "release-image", "telemetry", "vsphere"]
    assert {"postgres/Cluster", "postgres/Pooler", "vsphere/Secret/vsphere-claims"} < set(names(result["reconcilers"]))
    assert sum(row["count"] for row in result["reconcilers"]) == result["reconciles"]
    seconds = [row["seconds"] for row in result["costliestObjects"]]
    assert len(seconds) == 10 and seconds == sorted(seconds, reverse=True)


def test_samples_choose_their_controller(reckon):
    result = reckon.json("bench", "-f", EXAMPLES / "aks-pool.yaml", "--objects=20", "--rounds=1")
    assert result["workload"]["controllers"] == ["aks-pool"] and result["reconcilers"][0]["writes"] > 40
    assert "a call to an outside system" in reckon("bench", "-f", EXAMPLES / "postgres.yaml", exit_code=2).stderr
    others = reckon("bench", "-f", EXAMPLES / "aks-pool.yaml", "--controllers=vsphere", exit_code=2)
    assert "no controller reconciles any of the samples" in others.stderr


def test_samples_that_play_no_part_are_named(reckon):
    text = (EXAMPLES / "aks-pool.yaml").read_text()
    (reckon.folder / "typo.yaml").write_text(text.replace("\nkind: Cluster\n", "\nkind: Clutser\n"))
    remarks = reckon("bench", "-f", "typo.yaml", "--objects=2", "--rounds=1").stderr
    assert "no controller knows the kind Clutser" in remarks and "wrote nothing" in remarks
    both = reckon("bench", "-f", EXAMPLES / "aks-pool.yaml", "--controllers=aks-pool,vsphere", exit_code=2)
    assert "none of the samples is for vsphere" in both.stderr


def test_the_order_of_samples_does_not_matter(reckon):
    documents = (EXAMPLES / "aks-pool.yaml").read_text().split("\n---\n")
    assert len(documents) > 1
    (reckon.folder / "reversed.yaml").write_text("\n---\n".join(reversed(documents)))
    first, second = (
        reckon.json("bench", "-f", path, "--objects=4", "--rounds=1")
        for path in (EXAMPLES / "aks-pool.yaml", "reversed.yaml")
    )
    assert first["workload"] == second["workload"] and first["reconciles"] == second["reconciles"]


def test_a_comparison_that_judges_no_reducer_fails(reckon):
    baseline = generous(reckon.json(*SMALL))
    baseline["costs"] = [cost for cost in baseline["costs"] if not cost["name"].startswith("reduce")]
    (reckon.folder / "old.json").write_text(json.dumps(baseline))
    result = reckon(*SMALL, "--baseline=old.json", exit_code=2)
    assert "no reducer could be judged" in result.stderr and "No regression" not in result.stdout


def test_a_regression_is_named_and_exits_one(reckon):
    baseline = generous(reckon.json(*SMALL))
    next(cost for cost in baseline["costs"] if cost["name"] == REDUCER)["units"] = 0.001
    (reckon.folder / "old.json").write_text(json.dumps(baseline))
    text = reckon(*SMALL, "--baseline=old.json", exit_code=1).stdout
    assert text.count("Regression:") == 1 and f"Regression: {REDUCER} costs" in text
    costs = reckon.json(*SMALL, "--baseline=old.json", exit_code=1)["comparison"]["costs"]
    assert names(cost for cost in costs if cost["verdict"] == "slower") == [REDUCER]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_baseline_is_read_as_people_save_it(reckon, form, encoding):
    text = reckon(*SMALL, "-o", form).stdout
    (reckon.folder / "old").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    costs = reckon.json(*SMALL, "--baseline=old", exit_code=None)["comparison"]["costs"]
    assert REDUCER in names(costs) and all(cost["countBefore"] == cost["count"] for cost in costs)


def test_a_baseline_of_other_work_is_refused(reckon):
    recording = ("bench", EXAMPLES / "incidents/hand-edit.reckon")
    (reckon.folder / "generated").write_text(json.dumps(generous(reckon.json(*SMALL))))
    (reckon.folder / "recorded").write_text(json.dumps(generous(reckon.json(*recording))))
    assert "No regression" in reckon(*SMALL, "--baseline=generated").stdout
    assert "No regression" in reckon(*recording, "--baseline=recorded").stdout

    assert "--seed 1, and this run has 2" in reckon(*SMALL, "--seed=2", "--baseline=generated", exit_code=2).stderr
    assert "it measured a recording" in reckon(*SMALL, "--baseline=recorded", exit_code=2).stderr
    other = ROOT / "tests/fixtures/format-1/masked.reckon"
    assert "another recording" in reckon("bench", other, "--baseline=recorded", exit_code=2).stderr
