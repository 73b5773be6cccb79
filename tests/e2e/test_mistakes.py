"""A newcomer's slips, on every command. Each is named, says what to do next, and destroys nothing."""

import shlex
import shutil

import pytest

from harness import EXAMPLES, ROOT

# The command line, and the words in its message that say what to do.
ERRORS = [
    ("repaly", "--help' lists them"),
    ("run", "--help has an example"),
    ("run --data-dir new", "needs --controllers"),
    ("run --data-dir new --controllers all", "name one with --kubeconfig"),
    ("run --data-dir new --controllers all,pg", "choose from aks-pool"),
    ("run --data-dir new --controllers all --kubeconfig notes.txt", "name another with --kubeconfig"),
    ("run --data-dir new --controllers pg", "choose from aks-pool"),
    ("run --data-dir new --controllers postgres --sync-period 1m", "add vsphere to --controllers"),
    ("run --data-dir new --log-destination no/where", "check the path"),
    ("init Widget", "use up to 40 lower-case letters"),
    ("record --data-dir new", "name one with --kubeconfig"),
    ("record --data-dir new pods -n Shop", "takes names of lower-case letters"),
    ("record --data-dir new pods --kubeconfig missing", "name another with --kubeconfig"),
    ("replay missing", "the first argument is a data directory"),
    ("replay notes.txt", "the first argument is a data directory"),
    ("replay bundle --from yesterday", "give a record's number"),
    ("replay bundle --set CERTIFICATE_DURATON=1", "choose from"),
    ("replay bundle --set CERTIFICATE_DURATION=long", "expected a whole number"),
    ("log bundle widgets", "it has azuremanaged"),
    ("get pods web", "the first argument is a data directory"),
    ("diff bundle machinepool", "'reckon get bundle all' lists"),
    ("explain bundle machinepool/web --field spec/replicas", "as in /spec/replicas"),
    ("diagnose bundle --stuck-after soon", "such as 90s"),
    ("diagnose --live", "name one with --kubeconfig"),
    ("diagnose --live bundle", "takes the place of a SOURCE"),
    ("diagnose --live ./missing deploy/web", "takes the place of a SOURCE"),
    ("diagnose --live --with bundle", "takes no --with"),
    ("diagnose --live --from 1h", "reads only the present"),
    ("diagnose --live deploy web more", 'unexpected argument "more"'),
    ("diagnose bundle --context prod", "put --live in place of SOURCE"),
    ("explain --live", "see 'reckon explain --help'"),
    ("explain --live deploy/web --at 10m", "reads only the present"),
    ("report --live --to 5 --out page.html", "reads only the present"),
    ("report bundle --out no/where.html", "check the path"),
    ("report bundle --out bundle", "name a new file"),
    ("report bundle --out folder", "name a new file"),
    ("export bundle --out notes.txt", "name a new file"),
    ("export bundle --out link", "name a new file"),
    ("serve bundle --write-kubeconfig notes.txt", "name a new file"),
    ("import notes.txt --data-dir new", "name files or folders of kubectl's output"),
    ("import fight.json --data-dir notes.txt", "name a folder"),
    ("verify folder", "the first argument is a data directory"),
    ("plan pools.yaml", "with -f"),
    ("plan -f missing", "check the path"),
    ("plan -f notes.txt", "add that, or leave it out"),
    ("plan -f folder", "only *.yaml"),
    ("bench bundle --pools 10", "drop them"),
    ("bench --baseline missing", "check the path"),
    ("bench --baseline notes.txt", "save one with"),
    ("bench --baseline notes.txt --rounds 1", "raise --rounds"),
    ("bench --tolerance 10", "add --baseline"),
    ("rotate-key bundle --new-key-file key", "name the folder that --data-dir named"),
    ("ensure-key --secret key", "takes NAMESPACE/NAME"),
    ("rbac --service-account reckon", "takes NAMESPACE/NAME"),
    ("completion zsh", "bash has one"),
]

# These succeed with nothing to show, which must not pass for good news.
EMPTY_ANSWERS = [
    ("diagnose bundle -n shpo", "has no object in namespace shpo; 'reckon get bundle all'"),
    ("diagnose bundle machinepool/wbe", "has no machinepool/wbe"),
    ("diagnose bundle --from 9999", "widen --from"),
    ("log bundle -n shpo", "has no object in namespace shpo"),
    ("log bundle --to 2001-01-01T00:00:00Z", "widen --from"),
    ("replay bundle --from 9999", "widen --from"),
    ("get bundle machinepool --at 0", "'reckon log bundle' shows"),
]


@pytest.fixture
def files(reckon):
    shutil.copy(EXAMPLES / "incidents/hand-edit.reckon", reckon.folder / "bundle")
    shutil.copy(ROOT / "tests/fixtures/fight.json", reckon.folder)
    (reckon.folder / "notes.txt").write_text("precious")
    (reckon.folder / "link").symlink_to("bundle")
    (reckon.folder / "folder").mkdir()
    return lambda: {file: file.read_bytes() for file in reckon.folder.iterdir() if file.is_file()}


def test_every_command_has_a_slip_here(reckon):
    listed = reckon("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    assert {line.split()[0] for line in listed.splitlines()} <= {line.split()[0] for line, _ in ERRORS}


@pytest.mark.parametrize(("line", "advice"), ERRORS, ids=[line for line, _ in ERRORS])
def test_an_error_is_one_line_that_says_what_to_do(line, advice, reckon, files):
    before = files()
    done = reckon(*shlex.split(line), exit_code=2)
    (message,) = done.stderr.splitlines()
    assert advice in message and done.stdout == ""
    assert files() == before and not (reckon.folder / "new").exists()


@pytest.mark.parametrize(("line", "remark"), EMPTY_ANSWERS, ids=[line for line, _ in EMPTY_ANSWERS])
def test_an_empty_answer_says_why(line, remark, reckon, files):
    assert remark in reckon(*shlex.split(line)).stderr


def test_what_is_right_draws_no_remark_and_a_result_replaces_an_earlier_one(reckon, files):
    assert reckon("diagnose", "bundle", "machinepool/web", "-n", "default", "--from", "5").stderr == ""
    for _ in range(2):
        reckon("report", "bundle", "--out", "page.html")
        reckon("export", "bundle", "--out", "copy")
