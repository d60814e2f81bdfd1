"""A project's files run no program, and bring nothing private into a package."""

import io
import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from orchestrator.build.compile.npm import Npm
from orchestrator.build.compile.recipe import is_from_registry, recipe_for
from tests.build.projects import content, failure, package_json, worker, write
from tests.support import environment, write_extension


@pytest.fixture
def registry(tmp_path):
    """A registry of our own that holds `tiny`, whose install script would leave a mark. Gives npm's variables."""
    Npm(environment(), print).tool("esbuild")
    folder = tmp_path / "registry"
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    url = f"http://127.0.0.1:{server.server_port}"
    folder.mkdir()
    versions = {}
    for version in ("1.0.0", "1.1.0"):
        described = {"name": "tiny", "version": version, "scripts": {"postinstall": f"touch {tmp_path}/ran"}}
        with tarfile.open(folder / f"{version}.tgz", "w:gz") as archive:
            for name, text in {"package.json": json.dumps(described), "index.js": f"alert('tiny {version}');"}.items():
                entry = tarfile.TarInfo(f"package/{name}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        versions[version] = {**described, "dist": {"tarball": f"{url}/{version}.tgz"}}
    write(folder, {"tiny": json.dumps({"name": "tiny", "dist-tags": {"latest": "1.1.0"}, "versions": versions})})
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
    yield {"npm_config_registry": url, "npm_config_cache": str(tmp_path / "npm")}
    server.shutdown()
    server.server_close()


def test_install_follows_the_lock_and_runs_nothing(tmp_path, builder_of, registry):
    script = f"touch {tmp_path}/ran"
    locked = {"version": "1.0.0", "resolved": registry["npm_config_registry"] + "/1.1.0.tgz"}
    files = {
        "a.ts": 'import "tiny";',
        "package.json": package_json(
            {"tiny": "^1", "unused": "git+file:///absent"}, scripts={"prepare": script}, devDependencies={"absent": "1"}
        ),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {"node_modules/tiny": locked}}),
        ".npmrc": f"ignore-scripts=false\nregistry={registry['npm_config_registry']}/elsewhere\n",
    }
    folder = write_extension(tmp_path / "app", files=files, **worker("a.ts"))
    assert b"tiny 1.0.0" in builder_of(folder, **registry).build("chromium", None).files["a.js"]
    assert not (tmp_path / "ran").exists() and not (folder / "node_modules").exists()


def test_failed_install_names_the_package(tmp_path, builder_of, registry):
    files = {"a.ts": 'import "tiny"; import "absent";', "package.json": package_json({"tiny": "1", "absent": "1"})}
    error = failure(builder_of(write_extension(tmp_path / "app", files=files, **worker("a.ts")), **registry))
    assert (error.code, error.file, error.line) == ("install-failed", "package.json", 4)
    assert error.message.startswith("absent could not be installed")


def test_imported_git_dependency_is_left_to_the_user(project):
    files = {"a.ts": 'import "tool";', "package.json": package_json({"tool": "git+file:///absent"})}
    assert "The package tool comes from git" in failure(project(files, **worker("a.ts"))).message


def test_package_in_the_project_needs_no_install(project):
    files = {
        "a.ts": 'import "ours";',
        "package.json": package_json({"ours": "file:lib"}),
        "lib/package.json": '{"main": "main.js"}',
        "lib/main.js": "alert('ours');",
    }
    assert b'alert("ours")' in project(files, **worker("a.ts")).build("chromium", None).files["a.js"]


@pytest.mark.parametrize(
    "spec", ["a/b", "github:a/b", "git@a:b", "file:..", "..", "a.tgz", "~/a", "npm:a@a/b", "workspace:*", 1]
)
def test_only_versions_reach_npm(spec):
    lock = {
        "packages": {"node_modules/a": {"version": "1.0.0", "dependencies": {"b": spec}}, "../b": {"version": "1.0.0"}}
    }
    assert not is_from_registry(spec)
    assert recipe_for({"overrides": {"b": spec}}, lock, {}) == {"package.json": {"dependencies": {}, "overrides": {}}}


@pytest.mark.parametrize(
    "code",
    [
        'import s from "../private.json"; alert(s);',
        'import s from "{way}/private.json"; alert(s);',
        'import s from "{way}/private.json?raw"; alert(s);',
        'import s from "{outside}/private.json"; alert(s);',
        'import s from "outside/private.json"; alert(s);',
        'import s from "linked/private.json"; alert(s);',
        'import s from "./.env?raw"; alert(s);',
        'import s from "tiny/.env?raw"; alert(s);',
        'import s from "./key.pem?raw"; alert(s);',
        'import "./leak.scss";',
    ],
)
def test_private_files_cannot_be_imported(project, tmp_path, code):
    way = f"{'../' * 20}{str(tmp_path)[1:]}"
    write(tmp_path, {"private.json": '"hidden"', "private.scss": "a { content: 'hidden' }"})
    files = {
        "a.ts": code.replace("{way}", way).replace("{outside}", str(tmp_path)),
        "leak.scss": f'@use "{way}/private";',
        "tsconfig.json": json.dumps({"compilerOptions": {"paths": {"outside/*": [f"{tmp_path}/*"]}}}),
        ".env": "hidden",
        "node_modules/tiny/.env": "hidden",
        "key.pem": "-----BEGIN PRIVATE KEY-----",
    }
    builder = project(files, **content("a.ts"))
    (tmp_path / "app/node_modules/linked").symlink_to(tmp_path)
    error = failure(builder)
    assert error.code in ("unsafe-path", "unresolved-import")
    assert error.line == 1 and "hidden" not in error.message


def test_projects_own_compilers_are_not_loaded(project):
    files = {f"node_modules/{name}/index.js": "process.exit(1);" for name in ("esbuild", "sass")}
    build = project({**files, "a.scss": "a { b { top: 0 } }"}, **content(css=["a.scss"])).build("chromium", None)
    assert b"a b {" in build.files["a.css"]
