"""A planted bug that no longer applies would show only in the slow run that tries them."""

import subprocess

import pytest

from harness import ROOT

PATCHES = sorted((ROOT / "tests/simulator/planted").glob("*.patch"))


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: patch.stem)
def test_it_still_applies(patch):
    subprocess.run(["patch", "--dry-run", "--forward", "--batch", "-p1", "-i", patch], cwd=ROOT, check=True)


def test_the_patches_are_found():
    assert len(PATCHES) >= 10
