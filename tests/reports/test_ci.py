"""What a CI job relies on that needs no browser: a missing one makes every run quick."""

import re
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from orchestrator.browsers import FIREFOX
from orchestrator.notes import Note
from orchestrator.reports.github.runner import for_log
from orchestrator.reports.github.summary import job_summary
from orchestrator.reports.junit import junit_xml
from orchestrator.reports.places import Place, Repository
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.shards import Shard
from tests.in_process import run_in_process
from tests.support import PROGRAM, ROOT, environment, run, write_extension

NO_BROWSER = {"ORCHESTRATOR_CHROMIUM": "/absent", "ORCHESTRATOR_FIREFOX": "/absent"}
GITHUB = {"GITHUB_ACTIONS": "true"}
ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\x00\ufffe\uffff\ud800"))


@pytest.fixture
def verify(tmp_path):
    for name in "abc":
        write_extension(tmp_path / name)
    return lambda *words, **variables: run_in_process("verify", *words, cwd=tmp_path, **NO_BROWSER | variables)


def failing(path, message):
    return ExtensionResult(path, (Run(FIREFOX, errors=(Note(message, "build", file=message),)),))


def test_a_missing_browser_is_an_error_in_junit(verify, tmp_path):
    assert verify("a", "--junit", "junit.xml", "--html", "report.html").code == 3
    errors = etree.parse(tmp_path / "junit.xml").xpath("//testcase[@name='install']/error")
    assert ["/absent" in error.text for error in errors] == [True, True]
    assert "<title>UNJUDGED: a" in (tmp_path / "report.html").read_text("utf-8")


@given(ANY_TEXT, ANY_TEXT)
def test_junit_is_well_formed_whatever_the_text(path, message):
    root = etree.fromstring(junit_xml([failing("name" + path.replace("\x00", ""), message)], Repository(ROOT, {})))
    assert root.get("failures") == "1"


@pytest.mark.parametrize("flag", ["--junit", "--html"])
@pytest.mark.parametrize("path", ["a", "a/manifest.json/report", ""])
def test_an_unwritable_report_is_refused_before_the_run(verify, flag, path):
    ran = verify("a", "b", flag, path)
    assert (ran.code, ran.out, ran.err.partition(" names")[0]) == (2, "", f"cannot-write: {flag}")


def test_a_refused_run_keeps_the_earlier_report(verify, tmp_path):
    (tmp_path / "junit.xml").write_text("earlier")
    assert verify("a", "--junit", "junit.xml", "--html", "a").code == 2
    assert "same file" in verify("a", "--junit", "junit.xml", "--html", "./junit.xml").err
    assert (tmp_path / "junit.xml").read_text() == "earlier"


@pytest.mark.parametrize(
    "words",
    [
        ["--html", "a/popup.html"],
        ["--html", "link.html"],
        ["--html", "b/popup.html"],
        ["--html", "a/report.html"],
        ["--html", "b/report.html", "b/manifest.json"],
        ["--html", "results.html", "--page", "results.html"],
        ["--junit", "a/data.xml"],
        ["--junit", "a/manifest.json"],
        ["--junit", "b.zip"],
    ],
)
def test_a_report_never_takes_the_place_of_other_work(verify, tmp_path, words):
    (tmp_path / "link.html").symlink_to("a/popup.html")
    file = tmp_path / words[1]
    file.write_text("<p>mine")
    ran = verify("a", *words)
    assert (ran.code, "is not an earlier report" in ran.err, file.read_text()) == (2, True, "<p>mine")


@pytest.mark.parametrize(("flag", "suffix"), [("--junit", ".xml"), ("--html", ".html")])
def test_a_report_takes_the_place_of_an_earlier_one(verify, tmp_path, flag, suffix):
    (tmp_path / "a" / "empty").touch()
    (tmp_path / f"report{suffix}").write_text("another tool's")
    for name in ("a/empty", "a/empty", f"report{suffix}"):
        assert f"Wrote {name}." in verify("a", flag, name).err


def test_a_full_disk_keeps_the_verdicts(verify):
    ran = verify("a", "--junit", "/dev/full", "--json")
    assert (ran.json["verdict"], "cannot-write: --junit" in ran.err) == ("UNJUDGED", True)


@given(st.lists(st.text("abc", min_size=1, max_size=3), max_size=20), st.integers(1, 6), st.randoms())
def test_shards_are_an_even_partition_in_any_order(names, count, random):
    picked = []
    for index in range(1, count + 1):
        workspace = Path(f"/checkout-{index}")
        paths = [workspace / name for name in random.sample(names, len(names))]
        own = Shard(index, count).pick(paths, [None], workspace)
        picked.append([path.name for path in paths if path in own])
    assert sorted(name for shard in picked for name in shard) == sorted(names)
    sizes = [len(set(shard)) for shard in picked]
    assert (sum(sizes), max(sizes) - min(sizes) <= 1) == (len(set(names)), True)


def test_a_shard_keeps_the_order_given(verify):
    found = verify("./c/", "b", "a", "--shard", "1/2", "--json").json
    assert [row["path"] for row in found["extensions"]] == ["./c/", "a"]
    assert found["shard"] == {"index": 1, "count": 2, "paths": 2, "of": 3}


def test_an_empty_shard_is_neither_a_fault_nor_a_pass(verify, tmp_path):
    ran = verify("a", "--shard", "2/2", "--junit", "junit.xml", "--html", "report.html")
    assert (ran.code, "Nothing was judged" in ran.out, "PASS" in ran.out) == (0, True, False)
    assert etree.parse(tmp_path / "junit.xml").getroot().get("tests") == "0"
    assert "Nothing was judged" in (tmp_path / "report.html").read_text("utf-8")
    assert verify("a", "--shard", "2/2", "--json").json["verdict"] is None


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "2", "a/b", ""])
def test_a_wrong_shard_is_refused(verify, shard):
    ran = verify("a", "--shard", shard)
    assert (ran.code, "--shard must be I/N" in ran.err) == (2, True)


@pytest.mark.parametrize(
    "text", ["::error::x", "a\n \t::error::x", "a\r::error::x", "\u200b:\u200b:error::x", "a ###[error]x"]
)
def test_text_is_never_a_workflow_command(text):
    lines = for_log(text, GITHUB).replace("\u200b", "").splitlines()
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in lines)


@pytest.mark.parametrize("command", ["verify", "lint", "adapt"])
def test_a_file_name_forges_nothing_in_any_command(tmp_path, command):
    write_extension(tmp_path, manifest={"background": {"service_worker": "x\n::error::forged\n##[error]forged.js"}})
    ran = run(command, cwd=tmp_path, **GITHUB)
    assert "forged" in ran.out + ran.err
    assert not re.search(r"(?m)^\s*::error::|##\[", ran.out + ran.err)


def test_annotations_come_before_the_last_line_and_only_on_github(verify):
    ran = verify("a", **GITHUB)
    assert (ran.out.startswith("::error file=a/manifest.json,title=UNJUDGED in "), ran.last_line) == (True, "FAIL")
    assert "::error" not in verify("a").out


def test_files_count_from_the_checkout_inside_the_jobs_folder(tmp_path):
    workspace = write_extension(tmp_path / "checkout" / "submodule", background="")
    for folder in (workspace, workspace.parent):
        (folder / ".git").mkdir()
    repository = Repository(workspace, {"GITHUB_WORKSPACE": str(tmp_path)})
    assert repository.place(".", Note("", file="background.js", line=3)) == Place("submodule/background.js", 3)
    assert repository.place(".", Note("", file="node_modules/x.js", line=3)) == Place("submodule/manifest.json")


def test_the_job_summary_stays_within_githubs_limit():
    summary = job_summary([failing(f"path-{index}", "é" * 5000) for index in range(1000)], None)
    assert (len(summary.encode()) < 2**20, "does not fit" in summary, summary.count("```") % 2) == (True, True, 0)


def test_a_terminal_gets_a_bar_and_stdout_stays_clean(verify, tmp_path):
    words = ["-c", '"$@" > out.json', "sh", *PROGRAM, "verify", "a", "b", "--json"]
    env = environment(**NO_BROWSER, TERM="xterm-256color")
    shown = pexpect.spawn("sh", words, cwd=tmp_path, env=env, encoding="utf-8", timeout=120).read()
    assert "━" in shown
    assert "0 passed, 0 failed, 2 unjudged" in shown
    assert (tmp_path / "out.json").read_text().startswith('{\n  "schema"')


@pytest.mark.parametrize("page", ["docs/ci.md", "docs/releasing.md", ".github/workflows/test.yml"])
def test_the_workflows_pass_actionlint_with_the_action(page, tmp_path):
    text = (ROOT / page).read_text("utf-8")
    [workflow] = re.findall(r"(?s)```yaml\n(.*?)```", text) if page.endswith(".md") else [text]
    # As a local action, whose own file and inputs are then checked too.
    (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_bytes((ROOT / "action.yml").read_bytes())
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/a.yml").write_text(workflow.replace("OWNER/orchestrator@main", "./"))
    actionlint = [
        sys.executable,
        "-P",
        ROOT / "tools" / "pinned.py",
        "actionlint",
        tmp_path / ".github/workflows/a.yml",
    ]
    done = subprocess.run(actionlint, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
