"""scripts/test.sh installs what `object_store`, `barman_plugin` and `newer_image` need only if a test uses them."""

import subprocess

import pytest

from harness.cloudnative_pg import installed_program
from postgres.barman_plugin import running_barman_plugin
from postgres.image import postgres_image
from postgres.object_store import ObjectStore
from postgres.site import open_site


@pytest.fixture(scope="module")
def site_without_operator(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("postgres")) as site:
        yield site


@pytest.fixture(scope="module")
def site(site_without_operator):
    site_without_operator.start_reckon()
    return site_without_operator


@pytest.fixture
def new_database(site_without_operator):
    """new_database(name, spec) makes a Cluster for this test alone. Afterwards the whole log must replay."""
    site, made = site_without_operator, []

    def make(name, spec):
        made.append(site.database(name, spec))
        return made[-1]

    yield make
    for database in made:
        database.delete()
    site.check()


@pytest.fixture(scope="module")
def object_store(site_without_operator):
    site = site_without_operator
    site.image.tools.append(installed_program("RECKON_BARMAN").parents[1])
    with ObjectStore(site.api, site.folder / "store") as store:
        yield store


@pytest.fixture(scope="module")
def barman_plugin(site_without_operator, object_store):
    with running_barman_plugin(site_without_operator, object_store) as archive:
        yield archive


@pytest.fixture(scope="module")
def newer_image(site_without_operator):
    """The name of an image with a later major version than Debian's."""
    program = installed_program("RECKON_NEWER_POSTGRES")
    major = subprocess.check_output([program, "--version"], text=True).split()[2].split(".")[0]
    site_without_operator.image.other_majors[major] = program.parents[1]
    return postgres_image(major)
