"""A full disk under the temporary folder, the cache or the workspace: a small tmpfs that only the test's runs can see."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.faults.saboteur import fill
from tests.faults.trial import PLANTED, assert_both_judged, guilty, innocent, places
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


def test_a_temporary_folder_that_fills_up_is_not_blamed_on_the_extension(trial):
    trial.sabotage()
    trial.borrow_warm_profiles()
    first = innocent(trial.folder / "first", description="disk at eyes")
    (first / "content.js").write_text(
        "chrome.storage.local.set({much: crypto.getRandomValues(new Uint32Array(9999)).join()});"
    )
    folders = [first, innocent(trial.folder / "second"), guilty(trial.folder / "third")]
    with small_disk(trial.temporary, 400) as disk:
        ran = trial.run("verify", *folders, "--json", through=disk.through)
        assert [path.name for path in disk.seen.iterdir()] == ["ballast"]
    first, second, third = (row["engines"] for row in ran.json["extensions"])
    assert ran.code == 3 and "disk-full: " in ran.err and "TMPDIR" in ran.err, ran
    for engine in ENGINES:
        for lane in (first[engine], second[engine]):
            assert lane["verdict"] == "PASS" or (lane["verdict"], lane["error"]["code"]) == ("UNJUDGED", "disk-full")
        assert places(third[engine]) == PLANTED or third[engine]["error"]["code"] == "disk-full"


def test_a_temporary_folder_too_small_for_a_browser_is_named(trial):
    trial.borrow_warm_profiles()
    with small_disk(trial.temporary, 1) as disk:
        ran = trial.run("verify", innocent(trial.folder / "x"), "--json", through=disk.through)
        assert list(disk.seen.iterdir()) == []
    assert (ran.code, [lane["error"]["code"] for lane in ran.lanes.values()]) == (3, ["disk-full"] * 2), ran


def test_a_full_cache_costs_only_time(trial):
    folders = innocent(trial.folder / "innocent"), guilty(trial.folder / "guilty")
    with small_disk(trial.folder / "cache", 1) as disk:
        ran = trial.run("firefox", *folders, "--json", through=disk.through, **trial.own_cache())
        assert not any(disk.files().values())
    assert_both_judged(ran, ["firefox"])


def test_a_full_workspace_refuses_each_write_and_loses_nothing(trial):
    with small_disk(trial.folder / "x", 4) as disk:

        def run(*arguments):
            return trial.run("-C", "x", *arguments, through=disk.through, ORCHESTRATOR_FIREFOX="/nonexistent")

        reports = ["firefox", "--junit", "junit.xml", "--html", "report.html"]
        innocent(disk.seen, files={"data.bin": (first := os.urandom(200_000))})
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
        (disk.seen / "ballast").unlink()
        assert run("restore", "1").code == 0
        assert (disk.seen / "data.bin").read_bytes() == first
