import contextlib
import os
import secrets

import pytest

from harness import BUILD, SANITIZER_OPTIONS
from harness.browser import Browser
from harness.cases import play_case
from harness.control_plane import ControlPlane, MissingProgram
from harness.installed import shell
from harness.reckon import Reckon
from harness.small_log import AuditLog
from steady_pool import SteadyPool


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.excinfo and call.excinfo.errisinstance(MissingProgram) and os.environ.get("CI") != "true":
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, str(call.excinfo.value))
    elif report.failed and "reckon" in getattr(item, "funcargs", {}):
        for operator in item.funcargs["reckon"].operators:
            report.sections.append((operator.output_file.name, operator.output[-4000:]))
    return report


@pytest.fixture(scope="session")
def running_planes(tmp_path_factory):
    planes = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if name not in planes:
                planes[name] = stack.enter_context(ControlPlane(tmp_path_factory.mktemp(f"plane-{name}")))
            return planes[name]

        yield get


@pytest.fixture
def shared_plane(running_planes, reckon):
    """shared_plane(NAME) is a control plane that outlives the test, and is wiped after it. Do not restart it."""
    used = set()

    def get(name):
        used.add(running_planes(name))
        return running_planes(name)

    yield get
    reckon.kill_all()
    for plane in used:
        plane.api.wipe()


@pytest.fixture
def plane(shared_plane):
    """The control plane for most tests. It takes the example CRDs only."""
    return shared_plane("example")


@pytest.fixture
def api(plane):
    return plane.api


@pytest.fixture
def new_plane(tmp_path_factory):
    """new_plane(flags=[...], garbage_collector=False) starts a control plane for this test alone."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(ControlPlane(tmp_path_factory.mktemp("plane"), **options))


@pytest.fixture
def namespace():
    """A fresh name. Api.create makes the namespace."""
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture
def log(tmp_path):
    return AuditLog(tmp_path / "audit.log")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as running:
        yield running


@pytest.fixture
def reckon(tmp_path):
    program = Reckon(tmp_path / "reckon")
    yield program
    program.kill_all()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where this build is installed."""
    if SANITIZER_OPTIONS:
        pytest.skip("a sanitized build is not for installing")
    folder = tmp_path_factory.mktemp("prefix")
    shell("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture
def pool(plane, reckon, namespace):
    return SteadyPool(plane, reckon, namespace)


@pytest.fixture
def run_case(shared_plane, reckon):
    """run_case(case, *flags) plays a case against `reckon run`, and then replays its log."""

    def run(case, *flags, env=None):
        plane = shared_plane(case.flavour)
        play_case(plane.api, case, lambda: reckon.run(plane.kubeconfig, *flags, env=env))
        reckon.check_replay()

    return run
