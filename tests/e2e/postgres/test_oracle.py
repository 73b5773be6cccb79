"""CloudNativePG's own operator is the oracle: reckon must admit, build and keep what it does.

Each operator builds every manifest on a control plane of its own, and then the other takes over.
"""

from fnmatch import fnmatchcase

import pytest

from harness.cloudnative_pg import installed_program
from postgres.oracle.admission import variants
from postgres.oracle.fleet import play
from postgres.oracle.manifests import COLLECTED, all_manifests
from postgres.oracle.objects import Difference, comparable, differences, undisturbed
from postgres.oracle.site import RECKON, UPSTREAM

pytestmark = pytest.mark.postgres

# Kind, path, and why reckon differs there. The kind `refusal` stands for a field that reckon does not support.
INTENDED = []

MANIFESTS = all_manifests()
each_manifest = pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest.name)


@pytest.fixture(scope="module")
def barman_plugin():
    return installed_program("RECKON_BARMAN_PLUGIN")


@pytest.fixture(scope="module")
def upstream(tmp_path_factory, barman_plugin):
    return play(tmp_path_factory.mktemp("upstream-first"), barman_plugin, MANIFESTS, [UPSTREAM, RECKON, UPSTREAM])


@pytest.fixture(scope="module")
def ours(tmp_path_factory, barman_plugin):
    return play(tmp_path_factory.mktemp("reckon-first"), barman_plugin, MANIFESTS, [RECKON, UPSTREAM])


def rows_for(difference):
    return [row for row in INTENDED if fnmatchcase(difference.kind, row[0]) and fnmatchcase(difference.path, row[1])]


def unintended(found):
    return [difference for difference in found if not rows_for(difference)]


def as_differences(refusal):
    """One for each cause. Only a cause that says `not supported` has a path, so no row can excuse another."""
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
