"""Real py-rattler against a channel on disk. apt, sudo and the other downloaders are fakes that keep a log."""

import hashlib
import io
import json
import os
import platform
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from engines import discover
from engines.errors import MissingProgram, SetupFailed
from engines.install import child, install, install_current_firefox
from tests.in_process import run_in_process

FIREFOX = "echo Mozilla Firefox 157.0"
GECKODRIVER = "echo geckodriver 0.37.1"
CHROMIUM = "echo Chromium 156.0.1.2"


class Machine:
    """A PATH, a cache and a conda channel, all empty at first."""

    def __init__(self, root):
        self.root = root
        self.said = []
        self.packages = {}
        self.env = {
            "PATH": str(root / "bin"),
            "HOME": str(root / "home"),
            "PYTHONPATH": str(root / "modules"),
            "CONDA_CHANNEL_ALIAS": (root / "mirror").as_uri(),
        }
        self.write_index()
        self.module("playwright/__init__.py", "")
        self.module("playwright/__main__.py", "raise SystemExit('Error: offline')")
        self.module("geckodriver_autoinstaller.py", "raise OSError('offline')")

    def install(self, *names, system=False):
        install(names, self.env, system=system, progress=self.said.append)

    def version(self, name):
        return discover.status(name, self.env).version

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def program(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def module(self, name, code):
        self.write(f"modules/{name}", code)

    def publish(self, package, programs, version="1"):
        record = {
            "name": package,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": [],
            "subdir": "noarch",
        }
        files = {name: f"#!/bin/sh\n{body}\n" for name, body in programs.items()}
        paths = [{"_path": name, "path_type": "hardlink"} for name in files]
        files["info/index.json"] = json.dumps(record)
        files["info/paths.json"] = json.dumps({"paths_version": 1, "paths": paths})
        path = self.root / f"mirror/conda-forge/noarch/{package}-{version}-0.tar.bz2"
        with tarfile.open(path, "w:bz2") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(text), 0o755
                archive.addfile(member, io.BytesIO(text.encode()))
        self.packages[path.name] = {**record, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        self.write_index()
        return path

    def publish_firefox(self, body=FIREFOX):
        self.publish("firefox", {"bin/firefox": "exit 1", "bin/FirefoxApp/firefox": body})

    def write_index(self):
        self.write("mirror/conda-forge/noarch/repodata.json", json.dumps({"packages": self.packages}))

    def give_apt(self, **programs):
        """An apt whose packages each put one program on PATH, and whose libraries are one marker file."""
        copy = shutil.which("cp")
        for package, body in programs.items():
            self.program(f"debs/{package}", body)
        self.program("bin/sudo", f'echo sudo >> {self.root}/log; exec "$@"')
        self.program("bin/apt-cache", f'[ -e {self.root}/debs/"$2" ] && echo "Package: $2"')
        self.program(
            "bin/apt-get",
            f"""echo "$4 $6" >> {self.root}/log
            case $4 in
              install) {copy} {self.root}/debs/"$6" {self.root}/bin ;;
              satisfy) : > {self.root}/libraries ;;
            esac""",
        )

    def needing_libraries(self, body):
        complaint = "echo 'libasound.so.2: cannot open shared object file' >&2; exit 255"
        return f"[ -e {self.root}/libraries ] || {{ {complaint}; }}; {body}"

    def log(self):
        path = self.root / "log"
        return [line.strip() for line in path.read_text().splitlines()] if path.exists() else []

    def downloads(self):
        return [line for line in self.said if line.startswith("Downloading")]

    def cache_folders(self):
        return [path.name for path in (self.root / "cache/programs").iterdir() if path.is_dir()]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", machine.env["CONDA_CHANNEL_ALIAS"])
    monkeypatch.setattr(discover, "APPLICATIONS", tmp_path / "Applications")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    return machine


def test_nothing_happens_when_all_is_well(machine):
    machine.program("bin/firefox", FIREFOX)
    machine.give_apt()
    machine.install("firefox", system=True)
    assert (machine.said, machine.log()) == ([], [])
    assert not discover.cache_dir().exists()


def test_missing_programs_come_from_conda_forge(machine):
    machine.give_apt(**{"firefox-esr": FIREFOX})
    machine.publish_firefox()
    machine.publish("nodejs", {"bin/node": "echo v24.1.0"})
    machine.install("node", "firefox")
    assert (machine.version("firefox"), machine.version("node")) == ("157.0", "24.1.0")
    assert discover.find("firefox", machine.env) == discover.cache_prefix("firefox") / "bin/FirefoxApp/firefox"
    assert sorted(machine.cache_folders()) == ["firefox", "node"]
    assert machine.log() == []


@pytest.mark.parametrize("where", ["bin/geckodriver", "cache/programs/geckodriver/bin/geckodriver"])
def test_copy_that_cannot_run_is_replaced(machine, where):
    machine.program(where, "exit 1")
    machine.publish("geckodriver", {"bin/geckodriver": GECKODRIVER})
    machine.install("geckodriver")
    assert machine.version("geckodriver") == "0.37.1"


def test_working_copy_later_on_path_saves_the_download(machine):
    machine.program("bin/firefox", "exit 1")
    working = machine.program("bin/firefox-esr", FIREFOX)
    machine.install("firefox")
    assert (discover.find("firefox", machine.env), machine.downloads()) == (working, [])


def test_two_setups_at_once_download_once(machine):
    machine.publish("geckodriver", {"bin/geckodriver": GECKODRIVER})
    with ThreadPoolExecutor() as pool:
        list(pool.map(machine.install, ["geckodriver"] * 2))
    assert (machine.version("geckodriver"), len(machine.downloads())) == ("0.37.1", 1)


def test_remains_of_a_killed_setup_are_ignored_then_removed(machine):
    machine.program("cache/programs/.geckodriver.partial-x/new/bin/geckodriver", GECKODRIVER)
    assert discover.cached("geckodriver") is None
    machine.publish("geckodriver", {"bin/geckodriver": GECKODRIVER})
    machine.install("geckodriver")
    assert machine.cache_folders() == ["geckodriver"]


def test_failed_download_leaves_nothing_and_does_not_stop_the_rest(machine):
    machine.publish("firefox", {"bin/firefox": FIREFOX}).write_bytes(b"cut short")
    machine.publish("nodejs", {"bin/node": "echo v24.1.0"})
    with pytest.raises(SetupFailed, match=r"Firefox could not be set up \(conda-forge: .*ORCHESTRATOR_FIREFOX\.$"):
        machine.install("firefox", "node")
    assert machine.cache_folders() == ["node"]


def test_wrong_setting_is_refused_before_any_download(machine):
    machine.env["ORCHESTRATOR_NODE"] = "absent"
    with pytest.raises(MissingProgram, match="ORCHESTRATOR_NODE"):
        machine.install("firefox", "node")
    assert machine.said == []


def test_chosen_program_that_cannot_run_is_not_replaced(machine):
    machine.env["ORCHESTRATOR_FIREFOX"] = str(machine.program("mine", "exit 1"))
    machine.give_apt(**{"firefox-esr": FIREFOX})
    with pytest.raises(SetupFailed, match="unset ORCHESTRATOR_FIREFOX"):
        machine.install("firefox", system=True)
    assert (machine.downloads(), machine.log()) == ([], [])


def test_cache_that_cannot_be_written(machine):
    machine.write("cache", "a file")
    with pytest.raises(SetupFailed, match="ORCHESTRATOR_CACHE"):
        machine.install("node")


def test_system_browsers_come_from_apt(machine):
    machine.give_apt(**{"chromium": CHROMIUM, "firefox-esr": FIREFOX})
    machine.install("chromium", "firefox", system=True)
    assert machine.log() == ["update", "install chromium", "install firefox-esr"]
    assert (machine.version("chromium"), machine.version("firefox"), machine.downloads()) == ("156.0.1.2", "157.0", [])


def test_sudo_is_announced_and_used_when_not_root(machine, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    machine.give_apt(chromium=CHROMIUM)
    machine.install("chromium", system=True)
    assert machine.log() == ["sudo", "update", "sudo", "install chromium"]
    assert machine.said[0] == "Running sudo apt-get update"


def test_without_sudo_firefox_still_comes_from_conda_forge(machine, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    machine.give_apt(**{"firefox-esr": FIREFOX})
    (machine.root / "bin/sudo").unlink()
    machine.publish_firefox()
    machine.install("firefox", system=True)
    assert (machine.version("firefox"), machine.log()) == ("157.0", [])


def test_missing_libraries_need_system_and_no_second_download(machine):
    machine.give_apt()
    machine.publish_firefox(machine.needing_libraries(FIREFOX))
    with pytest.raises(SetupFailed, match=r"libasound\.so\.2\): run `orchestrator setup --system`"):
        machine.install("firefox")
    machine.install("firefox", system=True)
    assert [line.split()[0] for line in machine.log()] == ["update", "satisfy"]
    assert (machine.version("firefox"), len(machine.downloads())) == ("157.0", 1)


def test_chromium_comes_from_playwright_without_system(machine):
    machine.give_apt(chromium=CHROMIUM)
    machine.program("download/chromium-1/chrome-linux64/chrome", CHROMIUM)
    finished = machine.write("download/chromium-1/INSTALLATION_COMPLETE", "")
    copy = f"shutil.copytree({str(finished.parents[1])!r}, os.environ['PLAYWRIGHT_BROWSERS_PATH'], dirs_exist_ok=True)"
    machine.module("playwright/__main__.py", f"import os, shutil; {copy}")
    machine.install("chromium")
    assert discover.find("chromium", machine.env) == discover.cached("chromium")
    assert (machine.version("chromium"), machine.log()) == ("156.0.1.2", [])


def test_chromium_out_of_reach_names_system_setup(machine):
    with pytest.raises(SetupFailed, match=r"offline.*`orchestrator setup --system`"):
        machine.install("chromium")
    assert machine.cache_folders() == []


def test_stalled_download_is_ended(machine, monkeypatch):
    monkeypatch.setattr(child, "TIMEOUT", 0.5)
    machine.module("playwright/__main__.py", "import signal; signal.pause()")
    before = psutil.Process().children()
    with pytest.raises(SetupFailed, match="did not finish"):
        machine.install("chromium")
    assert set(psutil.Process().children()) <= set(before)
    assert machine.cache_folders() == []


def give_autoinstaller(machine, body):
    machine.program("bin/firefox-esr", FIREFOX)
    driver = machine.program("download/v1/geckodriver", body)
    machine.module(
        "geckodriver_autoinstaller.py",
        "import shutil, subprocess\n"
        "def install(cwd):\n"
        "    assert cwd and subprocess.check_output(['firefox', '--version'])\n"
        f"    shutil.copytree({str(driver.parent)!r}, 'v1')\n",
    )


def test_autoinstaller_is_the_last_resort(machine):
    give_autoinstaller(machine, GECKODRIVER)
    machine.install("geckodriver")
    assert machine.version("geckodriver") == "0.37.1"
    assert "conda-forge" in machine.said[0]


@pytest.mark.parametrize(("processor", "body"), [("x86_64", "exit 1"), ("aarch64", GECKODRIVER)])
def test_autoinstaller_is_not_trusted_blindly(machine, monkeypatch, processor, body):
    monkeypatch.setattr(platform, "machine", lambda: processor)
    give_autoinstaller(machine, body)
    with pytest.raises(SetupFailed, match="ORCHESTRATOR_GECKODRIVER"):
        machine.install("geckodriver")
    assert discover.cached("geckodriver") is None


def test_current_firefox_stands_beside_the_system_one(machine):
    system = machine.program("bin/firefox", "echo Mozilla Firefox 153.9.0esr")
    machine.publish_firefox()
    paths = {install_current_firefox(machine.said.append) for _ in range(2)}
    assert (paths, len(machine.downloads())) == ({discover.cached("firefox")}, 1)
    assert discover.find("firefox", machine.env) == system


def test_current_firefox_that_cannot_run(machine):
    machine.publish_firefox(machine.needing_libraries(FIREFOX))
    with pytest.raises(SetupFailed, match=r"needs the library libasound\.so\.2"):
        install_current_firefox(machine.said.append)


@pytest.fixture
def versions(machine):
    """A system Firefox, and others on the channel. Gives the command line, on that machine."""
    machine.program("bin/firefox", FIREFOX)
    machine.program("bin/geckodriver", GECKODRIVER)
    for version in ("140.0.4", "140.9.0esr", "140.10.0esr", "146.0", "146.0.1", "150.0"):
        machine.publish("firefox", {"bin/firefox": f"echo Mozilla Firefox {version}"}, version)
    variables = {"PATH": machine.env["PATH"], "ORCHESTRATOR_FIREFOX": "", "ORCHESTRATOR_GECKODRIVER": ""}
    return lambda *words, **more: run_in_process(*words, "--engine", "firefox", cwd=machine.root, **variables | more)


@pytest.mark.parametrize(
    ("asked", "release"),
    [("146", "146.0.1"), ("146.0", "146.0"), ("140ESR", "140.10.0esr"), ("140.9", "140.9.0esr"), ("latest", "150.0")],
)
def test_a_version_is_used_when_asked_for_and_only_then(machine, versions, asked, release):
    machine.env["ORCHESTRATOR_FIREFOX_VERSION"] = asked
    machine.install("firefox")
    assert machine.version("firefox") == release
    machine.env["ORCHESTRATOR_FIREFOX_VERSION"] = release
    assert machine.version("firefox") == release
    del machine.env["ORCHESTRATOR_FIREFOX_VERSION"]
    assert machine.version("firefox") == "157.0"


@pytest.mark.browser
def test_no_other_version_is_used_instead(machine, versions):
    assert "--firefox-version 146" in versions("setup", "--firefox-version", "146").last_line
    machine.write("manifest.json", '{"manifest_version": 3, "name": "x", "version": "1"}')
    ran = versions("verify", "--firefox-version", "146.0")
    assert (ran.code, "run `orchestrator setup --firefox-version 146.0`" in ran.err) == (3, True)
    assert "To use 146.0.1, give --firefox-version" in versions("verify").err
    both = {"ORCHESTRATOR_FIREFOX_VERSION": "146", "ORCHESTRATOR_FIREFOX": "firefox"}
    assert "unset ORCHESTRATOR_FIREFOX" in versions("doctor", **both).out
    assert "146.0.1" in versions("doctor", "--firefox-version", "146", **both).out


def test_a_version_that_does_not_exist(versions):
    ran = versions("setup", "--firefox-version", "14")
    assert (ran.code, "150.0, 146.0.1, 146.0, 140.10.0esr" in ran.err) == (3, True)
    assert versions("setup", "--firefox-version", "../146").code == 2


@pytest.mark.browser
def test_on_github_later_steps_get_the_version(machine, versions):
    versions("setup", "--firefox-version", "146", GITHUB_ACTIONS="true", GITHUB_ENV=machine.root / "env")
    assert (machine.root / "env").read_text() == "ORCHESTRATOR_FIREFOX_VERSION=146\n"
