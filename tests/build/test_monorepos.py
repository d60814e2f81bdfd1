"""Workspaces and package managers. The managers are the real ones."""

import json
import subprocess
from contextlib import closing

import pytest

from engines.scratch import Scratch
from orchestrator.build.project.commands import build_command
from orchestrator.build.project.managers import manager_of
from orchestrator.build.project.monorepo import top_of
from orchestrator.build.project.shell import ProjectShell
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError, NotBuilt
from tests.build.test_own_builds import built
from tests.build.test_projects import make, manifest
from tests.support import environment

BUILD = """const fs = require("fs");
const name = `${require("greeting")} ${require("is-number/package.json").version}`;
fs.mkdirSync(process.argv[2], { recursive: true });
fs.writeFileSync(`${process.argv[2]}/manifest.json`, JSON.stringify({ manifest_version: 3, name, version: "1" }));
"""


def described(**keys):
    return json.dumps({"version": "1.0.0", **keys})


def workspace(root, pin=None, link="workspace:*"):
    top = {"name": "top", "private": True, "workspaces": ["apps/*", "packages/*"]}
    needs = {"greeting": link, "is-number": "6.0.0"}
    files = {
        "package.json": described(**top, **({"packageManager": pin} if pin else {})),
        "packages/greeting/package.json": described(name="greeting", main="made.js", scripts={"build": "node b.js"}),
        "packages/greeting/b.js": """require("fs").writeFileSync("made.js", "module.exports = 'Hello'");""",
        "apps/ext/package.json": described(name="ext", dependencies=needs, scripts={"build": "node b.js dist"}),
        "apps/ext/b.js": BUILD,
        "apps/ext/public/manifest.json": None,
        "apps/site/package.json": described(name="site", scripts={"build": "false"}),
        "apps/site/public/manifest.json": '{"name": "A web app"}',
    }
    return make(root, files | ({"pnpm-workspace.yaml": "packages: [apps/*, packages/*]"} if "pnpm" in str(pin) else {}))


@pytest.mark.parametrize(
    ("pin", "link", "install"),
    [
        ("npm@10.9.0", "*", "npm install"),
        ("pnpm@8.15.9", "workspace:*", "pnpm install --no-frozen-lockfile"),
        ("yarn@1.22.22", "*", "yarn install"),
        ("yarn@4.9.2", "workspace:*", "yarn install --no-immutable"),
        ("bun@1.2.1", "workspace:*", "bun install"),
    ],
)
def test_a_member_is_built_with_its_workspaces_lock_file_and_manager(tmp_path, pin, link, install):
    workspace(tmp_path, pin, link)
    with closing(Scratch()) as scratch:
        ProjectShell(tmp_path, environment(), print, scratch).run(install, tmp_path)
    subprocess.run("rm -rf node_modules */*/node_modules .pnp.*", shell=True, cwd=tmp_path, check=True)
    if pin.startswith("npm"):  # The lock file alone now keeps it from 7.0.0.
        for file in (tmp_path / "apps/ext/package.json", tmp_path / "package-lock.json"):
            file.write_text(file.read_text().replace('"is-number": "6.0.0"', '"is-number": "*"'))
    if not pin.startswith("bun"):  # The lock file alone now tells the manager's version.
        (tmp_path / "package.json").write_text(described(name="top", private=True, workspaces=["apps/*", "packages/*"]))
    lock = manager_of(tmp_path / "apps/ext").lock_file
    locked = lock.read_bytes()
    assert built(tmp_path / "apps/ext", ["chromium"]) == [("Hello 6.0.0", "dist")]
    assert (lock.parent, lock.read_bytes()) == (tmp_path, locked)


def test_a_repositorys_top_stands_for_its_one_extension(tmp_path):
    workspace(tmp_path, link="*")
    make(tmp_path, {"apps/ext/public/manifest.json": manifest(background={"service_worker": "a.js"})})
    with pytest.raises(NotBuilt, match=r"apps/ext has not been built"):
        read_source(tmp_path)
    assert built(tmp_path, ["chromium"]) == [("Hello 6.0.0", "apps/ext/dist")]
    unrelated = make(tmp_path, {"apps/site/a.js": ""}) / "apps/site/a.js"
    unrelated.touch()
    assert (read_source(tmp_path).found_at, read_source(tmp_path).notices) == ("apps/ext/dist", ())
    make(tmp_path, {"apps/other/package.json": "{}", "apps/other/manifest.json": None})
    with pytest.raises(BuildError, match="several extensions: point at apps/ext or apps/other"):
        read_source(tmp_path)


def test_a_framework_that_the_top_installs_is_found(tmp_path):
    files = {
        "package.json": described(workspaces=["apps/*"], devDependencies={"wxt": "1"}),
        "node_modules/wxt/package.json": "{}",
        "node_modules/.bin/wxt": f"#!/bin/sh\nmkdir -p .output/$3; echo '{manifest()}' > .output/$3/manifest.json",
        "apps/ext/package.json": "{}",
        "apps/ext/wxt.config.ts": "",
        "apps/site/package.json": "{}",
    }
    (make(tmp_path, files) / "node_modules/.bin/wxt").chmod(0o755)
    assert built(tmp_path / "apps/ext", ["firefox"]) == [("A", ".output/firefox")]
    assert build_command(tmp_path / "apps/site", "firefox") is None


@pytest.mark.parametrize(("on_path", "is_used"), [("1.22.22", False), ("4.9.2", True)])
def test_a_manager_on_path_is_run_only_in_the_pinned_version(tmp_path, on_path, is_used):
    fake = f'#!/bin/sh\n[ "$1" = --version ] && echo {on_path} || touch used'
    make(tmp_path, {"bin/yarn": fake, "package.json": described(packageManager="yarn@4.9.2"), "yarn.lock": ""})
    (tmp_path / "bin/yarn").chmod(0o755)
    env = environment()
    with closing(Scratch()) as scratch:
        shell = ProjectShell(tmp_path, {**env, "PATH": f"{tmp_path}/bin:{env['PATH']}"}, print, scratch)
        shell.run("yarn -v > version", tmp_path)
    assert ((tmp_path / "used").exists(), (tmp_path / "version").read_text()) == (is_used, "" if is_used else "4.9.2\n")


@pytest.mark.parametrize(
    ("files", "version", "install"),
    [
        ({}, None, "npm install --no-package-lock"),
        ({"pnpm-lock.yaml": "lockfileVersion: 5.4"}, "7", "pnpm install --frozen-lockfile"),
        ({"pnpm-lock.yaml": "\ufefflockfileVersion: '6.0'\r\n"}, "8", "pnpm install --frozen-lockfile"),
        ({"pnpm-lock.yaml": "lockfileVersion: '9.0'"}, "10", "pnpm install --frozen-lockfile"),
        ({"pnpm-workspace.yaml": ""}, "10", "pnpm install --no-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1"}, "1", "yarn install --frozen-lockfile"),
        ({"yarn.lock": "__metadata:\r\n  version: 6"}, "3", "yarn install --immutable"),
        (
            {"yarn.lock": "", ".yarnrc.yml": "yarnPath: .yarn/releases/yarn-3.6.1.cjs"},
            "3.6.1",
            "yarn install --immutable",
        ),
        (
            {"package.json": described(packageManager="pnpm@9.1.0+sha256.ab"), "package-lock.json": ""},
            "9.1.0+sha256.ab",
            "pnpm install --no-lockfile",
        ),
        (
            {"package.json": described(devEngines={"packageManager": {"name": "pnpm", "version": "^11.2"}})},
            "11",
            "pnpm install --no-lockfile",
        ),
    ],
)
def test_the_managers_version_is_the_pinned_one_or_the_lock_files(tmp_path, files, version, install):
    manager = manager_of(make(tmp_path, files))
    assert (manager.version, manager.install) == (version, install)


@pytest.mark.parametrize(
    ("listed", "is_member"),
    [
        (["apps/*"], True),
        (["./apps/ext/"], True),
        ({"packages": ["apps/**"]}, True),
        (["*"], False),
        (["ext"], False),
        (["apps/*", "!apps/ext"], False),
        ([7, "\\"], False),
    ],
)
def test_a_workspace_holds_the_folders_that_it_lists(tmp_path, listed, is_member):
    make(tmp_path, {"package.json": described(workspaces=listed), "apps/ext/package.json": "{}"})
    assert (top_of(tmp_path / "apps/ext") == tmp_path) is is_member


def test_a_project_with_its_own_lock_file_is_installed_apart_from_a_pnpm_workspace(tmp_path):
    make(tmp_path, {"pnpm-workspace.yaml": "", "a/package.json": "{}", "a/pnpm-lock.yaml": ""})
    manager = manager_of(tmp_path / "a")
    assert (manager.top, manager.install) == (tmp_path / "a", "pnpm install --frozen-lockfile --ignore-workspace")


COMPILED = {
    "package.json": described(workspaces=["apps/*", "packages/*"]),
    "packages/greeting/package.json": described(name="greeting", main="a.ts"),
    "packages/greeting/a.ts": "alert('from the workspace' as string);",
    "apps/ext/package.json": described(dependencies={"greeting": "*", "is-number": "*"}),
    "apps/ext/manifest.json": manifest(background={"service_worker": "a.ts"}),
    "apps/ext/a.ts": 'import "greeting"; import { version } from "is-number/package.json"; alert(version);',
}
LOCKED = {"node_modules/is-number": {"version": "7.0.0"}, "apps/ext/node_modules/is-number": {"version": "6.0.0"}}


@pytest.mark.parametrize(
    "files",
    [
        {"package-lock.json": json.dumps({"lockfileVersion": 3, "packages": LOCKED})},
        {"node_modules/is-number/package.json": described(version="6.0.0")},
        {"node_modules/is-number/package.json": described(version="6.0.0"), "apps/ext/node_modules/b/b.js": ""},
    ],
)
def test_our_own_compiler_takes_the_workspaces_packages(tmp_path, builder_of, files):
    make(tmp_path, COMPILED | files)
    code = builder_of(tmp_path / "apps/ext").build("chromium", None).files["a.js"].decode()
    assert ("from the workspace" in code, '"6.0.0"' in code, tmp_path.name in code) == (True, True, False)


def test_our_own_compiler_takes_nothing_else_from_the_workspace(tmp_path, builder_of):
    make(tmp_path, COMPILED | {"packages/greeting/a.ts": 'import "../../private.js";', "private.js": "alert(1)"})
    with pytest.raises(BuildError) as raised:
        builder_of(tmp_path / "apps/ext").build("chromium", None)
    assert raised.value.code == "unsafe-path"
