"""A full disk under the temporary folder, the cache or the workspace: a small tmpfs that only the test's runs can see."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.faults.injection import fill
from tests.faults.runner import EXPECTED_ERRORS, assert_both_judged, faulty_extension, healthy_extension, places
from tests.support import ENGINES


class Disk:
    """A command that is run `through` it finds it at its folder. The test finds it at `seen`."""

    def __init__(self, pid, folder):
        self.seen = Path(f"/proc/{pid}/root{folder}")
        self.through = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]
        self.through += ["env", "-C", folder.parent]

    def files(self):
        return {str(path.relative_to(self.seen)): path.read_bytes() for path in self.seen.rglob("*") if path.is_file()}


@contextmanager
def small_disk(folder, megabytes):
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n", "These tests need user namespaces."
        yield Disk(holder.pid, folder)


@pytest.mark.browser
def test_a_temporary_folder_that_fills_up_is_not_blamed_on_the_extension(runner):
    runner.inject_faults()
    runner.link_warm_profiles()
    first = healthy_extension(runner.folder / "first", description="disk at eyes")
    (first / "content.js").write_text(
        "chrome.storage.local.set({much: crypto.getRandomValues(new Uint32Array(9999)).join()});"
    )
    folders = [first, healthy_extension(runner.folder / "second"), faulty_extension(runner.folder / "third")]
    with small_disk(runner.temporary, 400) as disk:
        ran = runner.run("verify", *folders, "--json", through=disk.through)
        assert [path.name for path in disk.seen.iterdir()] == ["filler"]
    first, second, third = (row["engines"] for row in ran.json["extensions"])
    assert ran.code == 3 and "disk-full: " in ran.err and "TMPDIR" in ran.err, ran
    for engine in ENGINES:
        for result in (first[engine], second[engine]):
            assert result["verdict"] == "PASS" or (result["verdict"], result["error"]["code"]) == (
                "UNJUDGED",
                "disk-full",
            )
        assert places(third[engine]) == EXPECTED_ERRORS or third[engine]["error"]["code"] == "disk-full"


@pytest.mark.browser
def test_a_temporary_folder_too_small_for_a_browser_is_named(runner):
    runner.link_warm_profiles()
    with small_disk(runner.temporary, 1) as disk:
        ran = runner.run("verify", healthy_extension(runner.folder / "x"), "--json", through=disk.through)
        assert list(disk.seen.iterdir()) == []
    assert (ran.code, [result["error"]["code"] for result in ran.engines.values()]) == (3, ["disk-full"] * 2), ran


@pytest.mark.browser
def test_a_full_cache_costs_only_time(runner):
    folders = healthy_extension(runner.folder / "healthy"), faulty_extension(runner.folder / "faulty")
    with small_disk(runner.folder / "cache", 1) as disk:
        ran = runner.run("firefox", *folders, "--json", through=disk.through, **runner.own_cache())
        assert not any(disk.files().values())
    assert_both_judged(ran, ["firefox"])


def test_a_full_workspace_refuses_each_write_and_loses_nothing(runner):
    with small_disk(runner.folder / "x", 4) as disk:

        def run(*arguments):
            return runner.run("-C", "x", *arguments, through=disk.through, ORCHESTRATOR_FIREFOX="/nonexistent")

        reports = ["firefox", "--junit", "junit.xml", "--html", "report.html"]
        healthy_extension(disk.seen, files={"data.bin": (first := os.urandom(200_000))})
        assert [run(*words).code for words in (["checkpoint", "first"], ["download"], reports)] == [0, 0, 3]
        for name in ("junit.xml", "report.html"):
            (disk.seen / name).unlink()
        (disk.seen / "data.bin").write_bytes(os.urandom(200_000))
        fill(disk.seen)
        before = disk.files()
        for words in (["checkpoint", "second"], ["restore", "1"], ["download"], reports, ["build"]):
            ran = run(*words)
            assert ran.code and ("space" in ran.err or "disk-full: " in ran.err) and "--debug" not in ran.err, ran
            # Locks and an empty log may be new.
            assert {name: data for name, data in disk.files().items() if data or name in before} == before, words
        assert not [name for name in disk.files() if re.search("draft|tmp|junit|report", name)]
        (disk.seen / "filler").unlink()
        assert run("restore", "1").code == 0
        assert (disk.seen / "data.bin").read_bytes() == first
