"""Input far past each limit is refused by a process that has too little memory to read it."""

import http.client
import json
import zipfile
from contextlib import closing

import psutil
import pytest

from tests.support import write_extension

MEMORY = 400_000_000
MEMORY_LIMITED = ["prlimit", f"--as={MEMORY}"]
# Each thread's own heap would otherwise reserve 64 MB of the cap.
LOW_MEMORY = {"MALLOC_ARENA_MAX": 1, "ORCHESTRATOR_CHROMIUM": "/nonexistent", "ORCHESTRATOR_FIREFOX": "/nonexistent"}


def sparse(name, size):
    def make(folder):
        with (folder / name).open("wb") as file:
            file.truncate(size)

    return make


def written(name, text):
    return lambda folder: (folder / name).write_text(text)


def many_files(folder):
    for number in range(20_000):
        (folder / f"{number}.txt").touch()


def zipped(name, megabytes):
    def make(folder):
        with zipfile.ZipFile(folder / "x.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            if name != "manifest.json":
                archive.write(folder / "manifest.json", "manifest.json")
            with archive.open(name, "w") as entry:
                for _ in range(megabytes):
                    entry.write(b" " * 1_000_000)

    return make


# name: (what makes it, the words after `verify`, the limit as the refusal names it)
PAST_A_LIMIT = {
    "manifest-size": (sparse("manifest.json", MEMORY), [], "1 MB"),
    "manifest-size-in-a-zip": (zipped("manifest.json", 400), ["x.zip"], "1 MB"),
    "manifest-depth": (written("manifest.json", '{"a":' + "[" * 900_000), [], "64"),
    "files": (many_files, [], "20,000 files"),
    "size": (sparse("video.bin", 50_000_000_000), [], "500 MB"),
    "size-in-a-zip": (zipped("video.bin", 501), ["x.zip"], "500 MB"),
    "settings-size": (sparse("orchestrator.toml", MEMORY), [], "1 MB"),
    "scenario-size": (sparse("steps.txt", MEMORY), ["--scenario", "steps.txt"], "1 MB"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_unread(runner, name):
    make, words, limit = PAST_A_LIMIT[name]
    make(write_extension(runner.folder))
    ran = runner.run("verify", *words, "--json", through=MEMORY_LIMITED, **LOW_MEMORY)
    assert ran.code in (1, 2) and ran.json["error"]["code"] == "limit-exceeded", ran
    assert limit in ran.json["error"]["message"]


def test_a_request_body_past_its_limit_is_refused_and_the_preview_goes_on(runner):
    state = write_extension(runner.folder) / ".orchestrator"
    try:
        assert runner.run("build", **LOW_MEMORY).code == 0
        preview = psutil.Process(json.loads((state / "preview.json").read_text())["pid"])
        preview.rlimit(psutil.RLIMIT_AS, (preview.memory_info().vms + 100_000_000,) * 2)
        api = json.loads((state / "devtools.json").read_text())
        with closing(http.client.HTTPConnection("127.0.0.1", api["port"])) as connection:
            # In chunks, so that no header gives its size away.
            connection.request("POST", f"/{api['token']}/eval", (b" " * 1_000_000 for _ in range(200)))
            answer = connection.getresponse()
            assert (answer.status, json.load(answer)["error"]["code"]) == (413, "limit-exceeded")
        assert runner.run("build", **LOW_MEMORY).code == 0 and preview.is_running()
    finally:
        runner.run("stop")
