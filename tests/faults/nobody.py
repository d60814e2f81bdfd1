"""Running as a user who is not root, and seeing whether Chromium's sandbox is on."""

import os
import pwd
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil

from engines import discover
from tests.support import PROGRAM, ROOT, environment


def is_world_readable(path):
    return all(part.stat().st_mode & 0o005 == 0o005 for part in (path.resolve(), *path.resolve().parents))


def readable_copy(path, copy, *left_out):
    """`path` itself if every user can read it, and otherwise a copy, as for a folder under /root."""
    return path if is_world_readable(path) else shutil.copytree(path, copy, ignore=shutil.ignore_patterns(*left_out))


def as_nobody(runner):
    """The command line of a run by `nobody`, who is given a home and a copy of whatever only root may read."""
    if os.geteuid() != 0:
        return PROGRAM
    home, nobody = runner.folder, pwd.getpwnam("nobody")
    for folder in (home, runner.temporary):
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    base = Path(sys.base_prefix)
    python = readable_copy(
        base, home / "python", "site-packages", "test", "config-*", "*.opt-?.pyc", "include", "share"
    )
    packages = readable_copy(Path(sysconfig.get_path("purelib")), home / "packages")
    code = readable_copy(ROOT, home / "code", ".*", "tests")
    for name in ("chromium", "firefox", "geckodriver"):
        program = discover.find(name, environment()).resolve()
        runner.variables[f"ORCHESTRATOR_{name.upper()}"] = readable_copy(program.parent, home / name) / program.name
    runner.variables |= {
        "HOME": home,
        "PYTHONPYCACHEPREFIX": "",
        "PATH": os.defpath,
        "ORCHESTRATOR_CACHE": home / "cache",
        "PYTHONPATH": os.pathsep.join(map(str, [code, packages])),
        "LD_LIBRARY_PATH": python / "lib",
    }
    drop = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    return [*drop, python / Path(sys.executable).resolve().relative_to(base), *PROGRAM[1:]]


def confined_renderer(child):
    """A renderer that has a seccomp filter beyond those that we run under, and cannot see other processes."""

    def confinement(pid):
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        return int(status["Seccomp_filters"]), len(status["NSpid"].split())

    for process in psutil.Process(child.pid).children(recursive=True):
        with suppress(psutil.Error, OSError):
            if "--extension-process" in (line := " ".join(process.cmdline())):
                assert "--no-sandbox" not in line and process.uids().real != 0
                if all(its > ours for its, ours in zip(confinement(process.pid), confinement(child.pid), strict=True)):
                    return process
    return None
