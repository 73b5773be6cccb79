"""The manual's links lead somewhere, its commands parse, and those that need no cluster run."""

import itertools
import re
import shlex
import shutil

import pytest

from harness import EXAMPLES, ROOT
from harness.chart import helm
from harness.markdown import FENCE, broken_links

BESIDE_THE_CODE = [path for depth in ("*", "*/*", "*/*/*") for path in ROOT.glob(f"{depth}/README.md")]
READMES = [path for path in BESIDE_THE_CODE if not path.relative_to(ROOT).parts[0].startswith(("build", "."))]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *READMES])
RECORDING = EXAMPLES / "incidents/hand-edit.reckon"
FIGHT = ROOT / "tests/fixtures/fight.json"
WITH_WEBHOOKS = ROOT / "tests/fixtures/format-1/masked.reckon"
NEED_A_CLUSTER = {"run", "record", "ensure-key"}
# What a reader would put in a synopsis's place.
PLACEHOLDERS = {"SOURCE": "data", "DIR": "data", "KIND/NAME": "deploy/web", "KIND": "deploy", "NAMESPACE": "shop"}
PLACEHOLDERS |= {"NAME": "web", "FILE": "out", "OLD": "config/reckon/key", "NEW": "new-key"}


def shell_lines(page):
    text = page.read_text()
    for language, block in FENCE.findall(text):
        lines = block.replace("\\\n", " ").splitlines()
        if language in ("sh", "console"):
            yield from (line.removeprefix("$ ") for line in lines if language == "sh" or line.startswith("$ "))
    for span in re.findall(r"`([^`]+)`", FENCE.sub("", text)):
        yield " ".join(span.split())


def commands(program):
    """Each as (page, the words after the program's name)."""
    start = rf"(?:^|\| |&& |<\(| -- )(?:[A-Z_]+=\S+ )*(?:build/)?{program} ((?:[^|>&)#]|(?<! )\|)+)"
    found = [(page, text) for page in PAGES for line in shell_lines(page) for text in re.findall(start, line)]
    assert found
    return [pytest.param(shlex.split(text), id=f"{page.stem}: {' '.join(text.split())}") for page, text in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_every_page_is_linked_from_another():
    links = {(page.parent / path).resolve() for page in PAGES for path in re.findall(r"\]\(([^)#]+)", page.read_text())}
    assert [page for page in ROOT.glob("docs/**/*.md") if page not in links] == []


@pytest.mark.parametrize("name", ["README.md", "docs/incident.md"])
def test_the_incident_is_shown_as_it_prints(name, reckon):
    (reckon.folder / "deploy").symlink_to(ROOT / "deploy")
    sessions = [block for language, block in FENCE.findall((ROOT / name).read_text()) if language == "console"]
    assert sessions
    for session in sessions:
        command, shown = session.split("\n", 1)
        assert reckon(*shlex.split(command)[2:], exit_code=None).stdout.startswith(shown.removesuffix("...\n"))


def without_placeholders(words):
    line = " ".join(words)
    if "SOURCE" in words:  # A synopsis, whose optional parts are left out.
        line = re.sub(r" \[(?:[^][]|\[[^]]*\])*\]", "", line)
        words = line.split()
    return [re.sub(r"\b[A-Z]+(/NAME)?\b", lambda found: PLACEHOLDERS.get(found[0], found[0]), word) for word in words]


def with_example_files(reckon, words):
    """Stands the examples in for the reader's own files, and adapts the words to them."""
    for folder in ("deploy", "tests"):
        (reckon.folder / folder).symlink_to(ROOT / folder)
    shutil.copy(EXAMPLES / "aks-pool.yaml", reckon.folder / "pools.yaml")
    words = [word.replace("/usr/share/reckon/", "deploy/").replace("/var/lib/reckon", "data") for word in words]
    operands = list(itertools.takewhile(lambda word: not re.match("-.", word), words[1:]))
    if words[0] == "init":
        return words
    if words[0] == "bench" and not operands:
        words = [*words, "--objects=8"]
        if "--baseline" in words:  # No timing may decide the test.
            at = words.index("--baseline")
            (reckon.folder / words[at + 1]).write_text(reckon(*words[:at], *words[at + 2 :], "-o", "json").stdout)
            words.append("--tolerance=10000")
    elif words[0] == "rotate-key":
        reckon("import", FIGHT, "--data-dir", operands[0])
        (reckon.folder / "new-key").write_text("another key of enough length")
    elif "--rebuild-index" in words:
        reckon("import", FIGHT, "--data-dir", "data")
        return [words[0], "data", "--rebuild-index"]
    elif words[0] == "import":
        for name in operands:
            shutil.copy(FIGHT, reckon.folder / name)
        return ["./-" if word == "-" else word for word in words]
    elif operands and not operands[0].startswith(("deploy/", "tests/")):
        about_a_deployment = words[0] == "serve" or {"deploy", "deploy/web"} & set(operands)
        recording = WITH_WEBHOOKS if "secret/cnpg-webhook-cert" in operands else RECORDING
        shutil.copy(FIGHT if about_a_deployment else recording, reckon.folder / operands[0])
        # An age would miss a recording that grows older.
        stand_ins = {"-n": "shop" if about_a_deployment else "default", "--from": "1", "--out": "out"}
        return [stand_ins.get(before, word) for before, word in itertools.pairwise(["", *words])]
    return words


@pytest.mark.parametrize("words", commands("reckon"))
def test_a_reckon_command_works(words, reckon, monkeypatch):
    # With --help it checks every flag, and does nothing.
    reckon(*[re.sub(r"\|.*", "", word.strip("[]")) for word in words], "--help")
    if len(words) == 1 or words[0] in NEED_A_CLUSTER or "--live" in words:
        return
    words = with_example_files(reckon, without_placeholders(words))
    if words[0] == "serve":
        monkeypatch.chdir(reckon.folder)
        server = reckon.start(*words)
        server.wait_for_output("127.0.0.1")
        server.stop()
    else:
        done = reckon(*words, exit_code=None)
        assert done.returncode in ((0, 1) if words[0] in ("diagnose", "diff") else (0,)), done.stdout + done.stderr


@pytest.mark.parametrize("words", [c for c in commands("helm") if len(c.values[0]) > 1])
def test_a_helm_command_renders(words, tmp_path):
    words = [str(ROOT / word) if word.startswith("deploy/") else word for word in words[1:] if word != "--reuse-values"]
    assert "kind: StatefulSet" in helm(tmp_path, "template", *words).stdout
