"""Real builds, by a small shell script or by Node, of a project and of its source zip."""

import json
import subprocess
from contextlib import closing

import pytest

from orchestrator.build.builder import Builder
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.review.code.package import Package
from orchestrator.review.kinds import sources_differ
from orchestrator.review.rebuild import rebuild
from tests.support import environment, write_extension

SECRET = "https://staging.internal.test"


def findings_for(folder, writes, files=(), **variables):
    """`writes` is a shell command that prints the built script."""
    write_extension(folder / "src", "")
    build = f"mkdir -p dist && cp src/manifest.json dist/ && ({writes}) > dist/background.js"
    given = {
        "package.json": json.dumps({"scripts": {"build": build}}),
        ".gitignore": "dist\n.env\nlocal.js\nnode_modules\n",
    }
    for name, text in {**given, **dict(files)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run(["git", "init", "-q", folder], check=True)
    env = environment(**variables)
    with closing(OwnBuild(folder, env, print)) as own:
        outputs = own.run(["firefox"])
        with closing(Builder(folder, env, outputs=lambda: outputs)) as builder:
            built = builder.build("firefox", None)
            return list(sources_differ.findings(Package(built), rebuild(built, folder, env, print)))


def test_a_build_that_needs_only_its_sources_is_the_same(tmp_path):
    assert findings_for(tmp_path, "echo 'let a = 1'", {".env": f"API={SECRET}"}) == []


@pytest.mark.parametrize(
    ("writes", "files", "variables", "said"),
    [
        ("cat .env 2>/dev/null; true", {".env": f'API="{SECRET}"\r\n'}, {}, "the value of API, from .env"),
        ('echo "// $SERVER"', {}, {"SERVER": SECRET}, "the value of SERVER, from your environment"),
        ('echo "// $(pwd -P)"', {}, {}, "the path of the project's folder"),
        ("node -p 'Date.now()'", {}, {}, "the time of the build"),
        (
            "node -p \"require('pad')\"",
            {"node_modules/pad/index.js": "module.exports = 1"},
            {},
            "pad, which package.json",
        ),
        ("node -p \"require('./local')\"", {"local.js": "module.exports = 1"}, {}, "local.js, which is left out"),
    ],
)
def test_a_difference_is_named_with_its_cause(tmp_path, writes, files, variables, said):
    [found] = findings_for(tmp_path, writes, files, **variables)
    assert found.level == "error" and said in found.message and SECRET not in repr(found)
