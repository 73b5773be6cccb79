"""The installed program, the packages, and the tutorial's controller built outside the tree."""

import re

import pytest

from harness import BUILD, ROOT, SANITIZER_OPTIONS
from harness.aks import AksCluster
from harness.api import read_manifests, ref
from harness.installed import build, build_example, shell
from harness.markdown import broken_links, local_links
from harness.reckon import Reckon

pytestmark = pytest.mark.skipif(bool(SANITIZER_OPTIONS), reason="a sanitized build is not for installing")


@pytest.fixture(scope="module")
def tutorial(prefix, tmp_path_factory):
    return build_example(prefix, "greeter", tmp_path_factory.mktemp("tutorial"))


def test_the_tutorial_is_short_and_its_controller_gets_every_command(tutorial, plane, tmp_path):
    assert sum(len(file.read_text().splitlines()) for file in (ROOT / "examples/greeter").iterdir()) < 100
    shell(tutorial / "build/greeter_test")
    greeter = Reckon(tmp_path / "home", program=tutorial / "build/greeter")
    try:
        assert "Hello, Ada" in greeter("plan", "-f", tutorial / "ada.yaml").stdout
        plane.api.create(read_manifests(tutorial / "ada.yaml")[0])
        operator = greeter.run(plane.kubeconfig, "-n", "default")
        greeting = ref(("v1", "ConfigMap"), "default", "ada-greeting")
        plane.api.wait_for(greeting, {"/data/text": "Hello, Ada"})
        operator.stop()
        plane.api.delete(greeting)
    finally:
        greeter.kill_all()
    greeter.check_replay()
    assert "/data/name" in greeter("explain", greeter.data_dir, "cm/ada-greeting", "--field", "/data/text").stdout
    assert "greet" in greeter("bench", greeter.data_dir).stdout
    assert greeter.json("bench")["reconcilers"][0]["writes"] > 200


def test_the_built_in_controllers_need_only_the_public_headers(prefix):
    def includes(folder):
        texts = (file.read_text() for file in folder.rglob("*") if file.suffix in (".h", ".cc"))
        return {name for text in texts for name in re.findall(r'^#include "(.+)"', text, re.MULTILINE)}

    public = {str(file.relative_to(prefix / "include")) for file in (prefix / "include").rglob("*.h")}
    used = includes(ROOT / "controllers")
    assert used and {name for name in used - public if not name.startswith("controllers/")} == set()
    assert includes(prefix / "include") <= public


def test_the_library_holds_no_controller(tutorial):
    program = (tutorial / "build/greeter").read_bytes()
    assert [word for word in (b"cnpg.io", b"vim25", b"azure.com/", b"libpugixml") if word in program] == []


def test_a_program_written_for_the_first_release_builds_and_passes(prefix, tmp_path):
    folder = build(prefix, ROOT / "tests/fixtures/library-0.1", tmp_path)
    shell(folder / "gadgets", "--self-test")
    assert "--zones" in shell(folder / "gadgets", "run", "--help")


def test_the_installed_manual_links_only_to_what_is_installed(prefix):
    pages = list((prefix / "share/doc/reckon").rglob("*.md"))
    assert any(local_links(page) for page in pages)
    assert [(page, link) for page in pages for link in broken_links(page)] == []


def check_it_operates(program, plane, namespace, folder):
    installed, shop = Reckon(folder, program=program), AksCluster(plane.api, namespace)
    try:
        operator = installed.run(plane.kubeconfig, "--controllers=aks-pool", "-n", namespace)
        shop.add_pool("web")
        shop.make_ready("web")
        operator.stop()
    finally:
        installed.kill_all()
    installed.check_replay()


def test_the_installed_program_operates(prefix, plane, namespace, tmp_path):
    check_it_operates(prefix / "bin/reckon", plane, namespace, tmp_path)


def test_the_package_holds_the_program_its_manual_and_an_incident_that_replays(plane, namespace, tmp_path):
    shell("cpack", "-B", tmp_path, "-D", "CPACK_COMPONENTS_ALL=runtime", cwd=BUILD)
    (package,) = tmp_path.glob("reckon_*.deb")
    assert "librocksdb" in shell("dpkg-deb", "--field", package, "Depends")
    shell("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert "reckon replay" in shell("zcat", usr / "share/man/man1/reckon.1.gz")
    assert "complete " in (usr / "share/bash-completion/completions/reckon").read_text()
    assert "'kubectl reckon COMMAND --help'" in shell(usr / "bin/kubectl-reckon", "--help")
    assert shell(usr / "bin/kubectl_complete-reckon", "diag").split() == ["diagnose", ":4"]
    incidents = sorted((usr / "share/reckon/examples").rglob("*.reckon"))
    assert incidents
    for incident in incidents:
        counts = Reckon(tmp_path / "home", program=usr / "bin/reckon").json("replay", incident)
        assert counts["diverged"] == 0 and counts["decisions"] > counts["unverifiable"], incident
    check_it_operates(usr / "bin/reckon", plane, namespace, tmp_path / "operator")
