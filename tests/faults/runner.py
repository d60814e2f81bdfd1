"""Runs of the command line that are checked for what they leave behind."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from engines import discover
from tests.support import ENGINES, PROGRAM, ROOT, Ran, environment, eventually, survivors, write_extension

EXPECTED_ERRORS = {("background.js", 2), ("content.js", 2), ("popup.js", 2)}
_THROWS = "setTimeout(() => {\n  null.boom;\n}, 200);"
_STORES = "chrome.storage.local.set({ran: true});"


def faulty_extension(folder, **manifest):
    """Has one error in each realm, so a test notices both a missed error and an extra one."""
    return write_extension(folder, _THROWS, _THROWS, _THROWS, **manifest)


def healthy_extension(folder, **manifest):
    return write_extension(folder, _STORES, _STORES, _STORES, **manifest)


def places(result):
    return {(error["file"], error["line"]) for error in result["errors"]}


def engines_by_path(ran):
    return {row["path"]: row["engines"] for row in ran.json["extensions"]}


def assert_both_judged(ran, engines=ENGINES):
    """`ran` verified a healthy extension and then a faulty one."""
    clean, faulty = (row["engines"] for row in ran.json["extensions"])
    for engine in engines:
        assert (clean[engine]["verdict"], clean[engine]["storage"].get("local")) == ("PASS", {"ran": True}), ran
        assert places(faulty[engine]) == EXPECTED_ERRORS, ran


class Runner:
    """Its runs share a temporary folder, whose path identifies their processes even after their parent has gone."""

    def __init__(self, folder):
        self.folder = folder
        self.temporary = Path(tempfile.mkdtemp(prefix="faults-"))
        self.variables = {"TMPDIR": self.temporary}
        self.processes = set()

    def inject_faults(self, early_faults=""):
        """See injection.py. It is loaded at start-up, so that it reaches a preview's process too."""
        hooks = self.folder / "hooks"
        hooks.mkdir(exist_ok=True)
        (hooks / "sitecustomize.py").write_text(
            f"from tests.faults.injection import install\ninstall({str(self.folder / 'kills')!r}, {early_faults!r})\n"
        )
        self.variables["PYTHONPATH"] = os.pathsep.join([str(hooks), str(ROOT)])

    def own_cache(self):
        """Variables for an empty cache, with the programs still found where they are."""
        programs = {
            f"ORCHESTRATOR_{name.upper()}": discover.find(name, environment()) for name in (*ENGINES, "geckodriver")
        }
        return {**programs, "ORCHESTRATOR_CACHE": self.folder / "cache"}

    def link_warm_profiles(self):
        """A start that fails deletes its warm profile, which other tests are using. It cannot delete a link."""
        self.variables |= self.own_cache()
        own = self.folder / "cache" / "firefox-profiles"
        own.mkdir(parents=True)
        for profile in (discover.cache_dir() / own.name).glob("*"):
            if profile.is_dir() and not profile.suffix:
                (own / profile.name).symlink_to(profile)
        (own.parent / "checked-browsers").symlink_to(discover.cache_dir() / "checked-browsers")

    @property
    def kills(self):
        return (self.folder / "kills").read_text().splitlines()

    def start(self, *arguments, through=(), program=PROGRAM, **variables):
        return subprocess.Popen(
            list(map(str, [*through, *program, *arguments])),
            cwd=self.folder,
            env=environment(**self.variables | variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def watch(self, child):
        with suppress(psutil.NoSuchProcess):
            self.processes.update(psutil.Process(child.pid).children(recursive=True))

    def finish(self, child):
        while True:
            self.watch(child)
            with suppress(subprocess.TimeoutExpired):
                out, err = child.communicate(timeout=0.3)
                assert "Traceback" not in err and "internal-error" not in err, err
                return Ran(child.returncode, out, err)

    def run(self, *arguments, **how):
        return self.finish(self.start(*arguments, **how))

    def left_behind(self):
        named = [p for p in psutil.process_iter(["cmdline"]) if str(self.temporary) in str(p.info["cmdline"])]
        return [*survivors({*self.processes, *named}), *self.temporary.iterdir()]

    def assert_nothing_is_left(self):
        with suppress(AssertionError):
            eventually(lambda: not self.left_behind())
        assert self.left_behind() == []

    def close(self):
        self.assert_nothing_is_left()
        self.temporary.rmdir()
