"""Small extensions written on the spot, and the command line run as a user runs it."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from engines import discover

ROOT = Path(__file__).parent.parent
COUNTER = ROOT / "fixtures" / "templates" / "counter"
CASES = ROOT / "tests" / "cases"
ENGINES = ("chromium", "firefox")
PROGRAM = [sys.executable, "-P", "-m", "orchestrator"]

# What Firefox loads ahead of a service worker that needs no other stand-in.
AHEAD_OF_A_WORKER = [f"firefox-stand-ins/{name}.js" for name in ("core", "settings", "worker-globals")]


def write_extension(folder, background=None, content=None, popup=None, files=None, **manifest):
    """Each of `background`, `content` and `popup` is a script's text, and brings its manifest key with it."""
    files = dict(files or {})
    declared = {"manifest_version": 3, "name": folder.name, "version": "1.0", "permissions": ["storage"]}
    if background is not None:
        declared["background"] = {"service_worker": "background.js"}
        files["background.js"] = background
    if content is not None:
        matches = manifest.pop("matches", ["*://example.com/*"])
        declared["content_scripts"] = [{"matches": matches, "js": ["content.js"], **manifest.pop("script", {})}]
        files["content.js"] = content
    if popup is not None:
        declared["action"] = {"default_popup": "popup.html"}
        files.setdefault("popup.html", page("popup.js"))
        files["popup.js"] = popup
    declared.update(manifest.pop("manifest", {}), **manifest)
    files.setdefault("manifest.json", json.dumps(declared, indent=2))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def page(script, body='<p id="out">ready</p>'):
    return f'<!doctype html>\n<meta charset="utf-8">\n<title>Page</title>\n{body}\n<script src="{script}"></script>\n'


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def engines(self):
        return self.json["extensions"][0]["engines"]

    @property
    def last_line(self):
        return self.out.splitlines()[-1]


def environment(**variables):
    """Only the programs' and folders' variables carry over, so that a developer's settings cannot change a result."""
    kept = {f"ORCHESTRATOR_{name}" for name in ("CHROMIUM", "FIREFOX", "GECKODRIVER", "CACHE", "DATA")}
    base = {k: v for k, v in os.environ.items() if k in kept or not k.startswith(("ORCHESTRATOR_", "GITHUB_"))}
    return {**base, **{name: str(value) for name, value in variables.items()}}


def silent_environment(**variables):
    """Unless its Firefox is named, a run mentions the other versions that the developer has set up."""
    return environment(ORCHESTRATOR_FIREFOX=discover.find("firefox", environment()), **variables)


def run(*arguments, cwd=ROOT, through=(), **variables):
    done = subprocess.run(
        [*through, *PROGRAM, *map(str, arguments)],
        cwd=cwd,
        env=environment(**variables),
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr or "--debug" in arguments, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def verify_each(folders, *flags, **variables):
    """One run for them all; each engine's result by the folder's name."""
    ran = run("verify", *folders, "--json", *flags, **variables)
    return {Path(row["path"]).name: row["engines"] for row in ran.json["extensions"]}


class Workspace:
    """A folder whose preview is driven by separate commands, as from a shell."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.variables = variables

    def __call__(self, *arguments, code=0):
        ran = run("-C", self.folder, *arguments, **self.variables)
        assert code is None or ran.code == code, (arguments, ran)
        return ran

    def each(self, *arguments, code=0):
        return self(*arguments, "--json", code=code).json["engines"]

    def both(self, key, *arguments):
        """The one value that both engines give."""
        chromium, firefox = (result[key] for result in self.each(*arguments).values())
        assert chromium == firefox
        return chromium

    def refused(self, error_code, *arguments, code=1):
        ran = self(*arguments, "--json", code=code)
        engines = ran.json.get("engines", {"": ran.json}).values()
        assert [result.get("error", {}).get("code") for result in engines] == [error_code] * len(engines), ran
        assert f"{error_code}: " in ran.err
        return ran

    @property
    def process(self):
        return psutil.Process(json.loads((self.folder / ".orchestrator" / "preview.json").read_text())["pid"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self("stop")


def eventually(check, seconds=30):
    """The first true value of `check`. The limit is a guard against hanging, not a measure of speed."""
    end = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.05)
    return found


def survivors(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_alive(process)]


def first_named(processes, program):
    """The first process with this name. Parents are listed first, so it is the browser or driver, not its child."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.name().startswith(program[:5]):
                return process
    return None
