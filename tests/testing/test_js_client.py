"""The package of `js-client`, in a project outside the checkout, under the oldest Vitest that it supports."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from orchestrator.build.compile.npm import Npm
from orchestrator.commands.registry import command
from orchestrator.frontends.catalog import commands
from orchestrator.reply import Reply
from orchestrator.testing.js_client.writing import write_package
from tests.in_process import run_in_process
from tests.support import ENGINES, PROGRAM, environment, eventually, page, survivors, write_extension

PACKAGES = {"vitest": "3.2.4", "vite": "6.3.5", "typescript": "5.9.3", "@types/node": "18.19.130"}
SUITE = Path(__file__).parent / "vitest" / "suite.test.ts"
POPUP = """
add.onclick = () => chrome.storage.local.set({ kept: { count: 1, text: "1" } }).then(() => (out.textContent = 1));
document.querySelector("#break").onclick = () => setTimeout(() => { throw new Error("broken on purpose"); }, 200);
"""
BUTTONS = '<p id="out">0</p><button id="add">Add</button><button id="break">Break</button>'
OPENS_THE_POPUP = """
import { test } from "orchestrator-client/vitest";
test("opens", async ({ preview }) => void (await preview.open("popup")));
"""


class Project:
    def __init__(self, folder):
        npm = Npm(environment(), print)
        self.folder, self.node = folder, npm.node
        self.packages = npm.installed("Vitest", {"package.json": {"dependencies": PACKAGES}})
        write_extension(folder / "extension", "", popup=POPUP, files={"popup.html": page("popup.js", BUTTONS)})
        assert run_in_process("-C", folder, "js-client", "--out", "e2e/client").code == 0
        (folder / "package.json").write_text('{"type": "module"}')
        (folder / "node_modules").mkdir()
        # As npm links a folder.
        for name, target in {"orchestrator-client": folder / "e2e/client", **self._installed()}.items():
            (folder / "node_modules" / name).symlink_to(target)

    def _installed(self):
        return {name: self.packages / name for name in ("vitest", "vite", "@types")}

    def run(self, *arguments):
        done = subprocess.run([self.node, *arguments], cwd=self.folder, env=environment(), capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    def configure(self, **options):
        given = json.dumps({"program": PROGRAM, "path": "extension", **options})
        (self.folder / "vitest.config.ts").write_text(
            'import { orchestrator } from "orchestrator-client/config";\n'
            'import { defineConfig } from "vitest/config";\n'
            f"export default defineConfig({{ plugins: [orchestrator({given})] }});\n"
        )

    def vitest(self, **options):
        """The exit status, what was printed, and each test's result by its name."""
        self.configure(**options)
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        code, said = self.run(self.packages / "vitest/vitest.mjs", "run", "--reporter=json", f"--outputFile={report}")
        files = json.loads(report.read_text())["testResults"] if report.exists() else []
        return code, said, {test["title"]: test for file in files for test in file["assertionResults"]}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def started_in(folder):
    return [one for one in psutil.process_iter(["cwd"]) if one.info["cwd"] == str(folder)]


@pytest.mark.browser
def test_a_suite_runs_in_each_engine_and_fails_on_the_extensions_errors(project):
    shutil.copy(SUITE, project.folder / "e2e")
    (project.folder / "saved.html").write_text("<h1>A saved page</h1>")
    code, said, tests = project.vitest(coverage="lcov.info")
    assert code == 1 and len(tests) == 20, said
    ran = {title: test for title, test in tests.items() if test["status"] != "skipped"}
    assert len(ran) == 14
    assert [test for title, test in ran.items() if test["status"][:4] != title[:4]] == []
    line = next(number for number, text in enumerate(SUITE.read_text().splitlines(), 1) if "This line." in text)
    for engine in ENGINES:
        (error,) = tests[f"fails with the extension's error [{engine}]"]["failureMessages"]
        assert "popup.js:3" in error and "broken on purpose" in error
        (unmet,) = tests[f"fails at its own line [{engine}]"]["failureMessages"]
        assert "never" in unmet and re.search(r"\n +at (.*)", unmet)[1].count(f"suite.test.ts:{line}:") == 1
    assert "SF:extension/popup.js" in (project.folder / "lcov.info").read_text()
    assert survivors(started_in(project.folder)) == []


def test_the_types_take_right_calls_and_refuse_wrong_ones(project):
    shutil.copy(SUITE, project.folder / "e2e")
    project.configure(engine="firefox", colorScheme="dark")
    flags = ("--noEmit", "--strict", "--module", "nodenext", "--target", "es2022")
    _, said = project.run(
        project.packages / "typescript/bin/tsc", *flags, "e2e/suite.test.ts", "vitest.config.ts", "--listFiles"
    )
    assert "e2e/client/types/commands.d.ts" in said
    assert [line for line in said.splitlines() if "error TS" in line and "node_modules" not in line] == []


def test_a_broken_build_fails_each_test_though_an_earlier_output_is_there(project):
    extension = project.folder / "built"
    write_extension(extension / "dist", popup="")
    script = "console.log(`in ${process.env.NODE_ENV} ${process.env.VITEST}: no such import`); process.exit(1)"
    (extension / "build.js").write_text(script)
    (extension / "package.json").write_text('{"scripts": {"build": "node build.js"}}')
    (project.folder / "e2e/opens.test.ts").write_text(OPENS_THE_POPUP)
    code, said, tests = project.vitest(path="built")
    assert code == 1 and list(tests) == [f"opens [{engine}]" for engine in ENGINES], said
    assert all("build-failed" in test["failureMessages"][0] for test in tests.values())
    assert said.count("no such import") == 1 and "in undefined undefined" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [({"program": "./absent"}, "the option `program`"), ({"path": "absent"}, "absent does not exist")],
)
def test_a_wrong_option_fails_the_run_and_names_the_cause(project, options, message):
    (project.folder / "e2e/opens.test.ts").write_text(OPENS_THE_POPUP)
    code, said, tests = project.vitest(**options)
    assert (code, tests) == (1, {}) and message in said


@pytest.mark.browser
def test_a_script_that_is_killed_leaves_no_browser(project):
    (project.folder / "script.js").write_text(f"""
        import {{ start }} from "orchestrator-client";
        const orchestrator = await start({json.dumps({"program": PROGRAM, "path": "extension"})});
        const preview = await orchestrator.install("chromium");
        console.log((await preview.open("popup")).surface);
    """)
    command = [project.node, "script.js"]
    with subprocess.Popen(command, cwd=project.folder, env=environment(), stdout=subprocess.PIPE) as script:
        try:
            assert script.stdout.readline() == b"popup\n"
            started = psutil.Process(script.pid).children(recursive=True)
        finally:
            script.kill()
    assert len(started) > 3
    eventually(lambda: not survivors(started))


def test_it_replaces_only_its_own_package(tmp_path):
    (tmp_path / "package.json").write_text('{"name": "mine"}')
    for out in (".", "package.json"):
        assert (
            run_in_process("-C", tmp_path, "js-client", "--out", out, "--json").json["error"]["code"] == "cannot-write"
        )
    assert [path.name for path in tmp_path.iterdir()] == ["package.json"]
    for _ in range(2):
        assert "vitest './my client'" in run_in_process("-C", tmp_path, "js-client", "--out", "my client").out


def test_a_new_command_is_in_the_package_with_no_further_work(tmp_path):
    @command("Any")
    async def brand_new(context) -> Reply:
        """Ends a */ comment."""

    action = replace(commands()["preview-click"], name="preview-long-press")
    write_package({"brand-new": brand_new, action.name: action}, tmp_path, ".")
    types = (tmp_path / "types/commands.d.ts").read_text()
    assert 'longPress: ["preview-long-press", "target"]' in (tmp_path / "commands.js").read_text()
    assert '"brand-new": {' in types and "Reply.Printed & Record<string, unknown>" in types and "a */" not in types
