"""The layer check must be able to fail."""

import subprocess
import sys

import pytest

from harness import ROOT


def check(root, file, source):
    """Runs it on a project of three empty libraries and one file. A .cc file is compiled into its library."""
    (root / file).parent.mkdir(parents=True, exist_ok=True)
    (root / file).write_text(source)
    for folder in ("core", "store", "replay"):
        (root / "build" / folder).mkdir(parents=True)
        members = ["one.o"] if file == f"{folder}/one.cc" else []
        if members:
            subprocess.run(["c++", "-O2", "-D_FORTIFY_SOURCE=2", "-c", file], cwd=root, check=True)
        subprocess.run(["ar", "rc", f"build/{folder}/libreckon_{folder}.a", *members], cwd=root, check=True)
    command = [sys.executable, ROOT / "scripts/layers.py", root, root / "build"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "source", "complaint"),
    [
        ("core/a.h", '#include "store/io/files.h"', "core must not depend on store"),
        ("replay/a.h", "#include <adapters/kube/writer.h>", "replay must not depend on adapters"),
        ("core/a.h", '#include "../store/io/files.h"', "from the project's root"),
        ("controllers/a/a.h", '#include "controllers/b/b.h"', "no controller may include another"),
        ("controllers/a/a.h", '#include "core/state/state.h"', "only the public headers"),
        ("adapters/cli/a.h", '#include "controllers/a/a.h"', "only main may know"),
        ("include/reckon/a.h", '#include "core/state/state.h"', "include must not depend on core"),
        ("core/api/a.h", '#include "core/engine/engine.h"', "core/api must not depend on core/engine"),
        ("adapters/kube/a.h", '#include "adapters/cli/output.h"', "adapters/kube must not depend on adapters/cli"),
        ("replay/explain/a.h", '#include "core/state/state.h"', "a query reads through History"),
        ("adapters/new/a.h", "", "a place among the layers"),
        ("core/one.cc", '#include <stdio.h>\nvoid f(int n) { printf("%d", n); }', "without I/O"),
        ("core/one.cc", "#include <chrono>\nauto f() { return std::chrono::steady_clock::now(); }", "without a clock"),
        ("core/one.cc", "#include <stdlib.h>\nint f() { return rand(); }", "without randomness"),
        ("replay/one.cc", "#include <sys/socket.h>\nint f() { return socket(0, 0, 0); }", "without sockets"),
    ],
)
def test_a_breach_is_named(tmp_path, file, source, complaint):
    done = check(tmp_path, file, source)
    assert done.returncode == 1 and complaint in done.stdout, done


def test_replay_may_read_files(tmp_path):
    done = check(tmp_path, "replay/one.cc", '#include <stdio.h>\nauto f() { return fopen("log", "r"); }')
    assert done.returncode == 0, done


@pytest.mark.parametrize("word", ["fruit-shop", "fruit.example.com"])
def test_the_manager_may_not_name_a_controller_or_its_kinds(tmp_path, word):
    (tmp_path / "controllers/fruit_shop").mkdir(parents=True)
    (tmp_path / "controllers/fruit_shop/kinds.h").write_text('constexpr Kind kPear{"fruit.example.com/v1", "Pear"};')
    done = check(tmp_path, "adapters/runtime/a.h", f'auto name = "{word}";')
    assert done.returncode == 1 and f"mentions {word}" in done.stdout, done


@pytest.mark.parametrize(("file", "status"), [("a/rule.cc", 1), ("a/external/client.cc", 0)])
def test_a_controller_is_pure_but_for_its_outside_calls(tmp_path, file, status):
    source = "#include <stdlib.h>\nint f() { return rand(); }"
    compiled = tmp_path / f"objects/CMakeFiles/reckon_controllers.dir/{file}.o"
    compiled.parent.mkdir(parents=True)
    subprocess.run(["c++", "-xc++", "-c", "-", "-o", compiled], input=source, text=True, check=True)
    (tmp_path / "build").mkdir()
    (tmp_path / "objects").rename(tmp_path / "build/controllers")
    done = check(tmp_path, f"controllers/{file}", source)
    assert done.returncode == status and ("without randomness" in done.stdout) == bool(status), done


@pytest.mark.parametrize(("namespace", "status"), [("reckon ", 1), ("reckon::other ", 0), ("", 0)])
def test_two_types_may_not_share_a_name(tmp_path, namespace, status):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/a.h").write_text("namespace reckon {\nstruct Pear {};\n}  // namespace reckon\n")
    done = check(tmp_path, "bench/a.h", f"namespace {namespace}{{\nclass Pear {{}};\n}}  // namespace\n")
    assert done.returncode == status and ("defines reckon::Pear" in done.stdout) == bool(status), done
