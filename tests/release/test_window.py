"""`--launch`, in real browsers. The launch is swapped for one behind the fixture proxy, so nothing reaches the network."""

import asyncio
import json
import shutil
import tempfile
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest

from orchestrator.commands.dispatch import dispatch
from orchestrator.frontends.catalog import commands
from orchestrator.harness.network.certificate import proxy_certificate
from orchestrator.harness.network.proxy import Proxy
from orchestrator.release import window
from tests.desktop import virtual_screen
from tests.in_process import context_for
from tests.support import ENGINES, environment, eventually, run, survivors, write_extension

COMMANDS = {"chromium": "run-in-chrome", "firefox": "run-in-firefox"}
REPORT = "http://example.com/report?"

# It reports on itself, and closes its windows, as a user would, once it is given the word.
BACKGROUND = """
async function main() {
  const trusting = await fetch("https://example.com/").then(() => true, () => false);
  const hooks = Object.getOwnPropertySymbols(globalThis).map(String).filter((name) => name.includes("orchestrator"));
  const { background } = chrome.runtime.getManifest();
  const scripts = (background.scripts ?? [background.service_worker]).map((url) => url.split("/").pop());
  await fetch("http://example.com/report?" + encodeURIComponent(JSON.stringify({ trusting, hooks, scripts })));
  while (!(await fetch("http://close.test/").catch(() => null))) await new Promise((done) => setTimeout(done, 100));
  for (const { id } of await chrome.windows.getAll()) chrome.windows.remove(id);
}
chrome.runtime.onInstalled.addListener(main);
"""


@pytest.fixture(scope="module")
def screen():
    """Variables that name a virtual screen, or none where there is no Xvfb and the browsers stay headless."""
    if not shutil.which("Xvfb"):
        yield {}
        return
    with virtual_screen() as variables:
        yield variables


@dataclass
class Launched:
    task: asyncio.Task
    proxy: Proxy
    said: list[str]
    processes: list[psutil.Process]

    async def until(self, check):
        async with asyncio.timeout(120):
            while not (found := check()):
                assert not self.task.done(), self.task.result()
                await asyncio.sleep(0.05)
        return found

    async def report(self):
        await self.until(lambda: "is open" in " ".join(self.said))
        urls = await self.until(lambda: [one.url for one in self.proxy.traffic.requests if one.url.startswith(REPORT)])
        return json.loads(unquote(urls[0].removeprefix(REPORT)))

    def browser(self):
        flags = ("--remote-debugging-pipe", "--marionette")
        return next(child for child in psutil.Process().children() if set(flags) & set(command_line(child)))


def command_line(process):
    with suppress(psutil.Error):
        return " ".join(process.cmdline()).split()
    return []


@pytest.fixture
def launching(screen, monkeypatch, tmp_path):
    """Every way of ending must leave no process and no file."""

    @asynccontextmanager
    async def launch(engine, folder):
        proxy, said = Proxy(), []
        fence = {"proxy_port": await proxy.start(), "proxy_key_digest": lambda: proxy_certificate().key_digest}
        ordinary = window.ordinary_launch
        monkeypatch.setattr(window, "ordinary_launch", lambda env: replace(ordinary(env), headed=bool(screen), **fence))
        if not screen:
            monkeypatch.setattr(window, "check_display", lambda env: None)
        earlier, started = set(psutil.Process().children(recursive=True)), []

        def progress(line):
            said.append(line)
            started.extend(set(psutil.Process().children(recursive=True)) - earlier)

        context = context_for(folder, environment(**screen), progress=progress)
        task = asyncio.create_task(dispatch(commands()[COMMANDS[engine]], {"launch": True}, context))
        try:
            yield Launched(task, proxy, said, started)
        finally:
            task.cancel()
            await asyncio.wait([task])
            await proxy.close()
        assert eventually(lambda: not survivors([*started, *set(psutil.Process().children()) - earlier]))
        assert list(Path(temporary).iterdir()) == []

    # Made after tmp_path and not under it: Chromium puts a socket here, whose path must be short.
    with tempfile.TemporaryDirectory() as temporary:
        monkeypatch.setattr(tempfile, "tempdir", temporary)
        yield launch


@pytest.fixture
def reporter(tmp_path):
    return write_extension(tmp_path / "it's a reporter", background=BACKGROUND, host_permissions=["<all_urls>"])


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
def test_the_plain_build_runs_until_its_window_is_closed(engine, launching, reporter):
    async def scenario():
        async with launching(engine, reporter) as launched:
            report = await launched.report()
            stand_ins = ["core.js", "settings.js", "worker-globals.js"] if engine == "firefox" else []
            assert (report["hooks"], report["scripts"]) == ([], [*stand_ins, "background.js"])
            # Chromium is told to trust the proxy's key. Firefox is not, so it must refuse the certificate.
            assert report["trusting"] == (engine == "chromium")
            listening = [one for process in survivors(launched.processes) for one in process.net_connections("tcp")]
            assert [one for one in listening if one.status == psutil.CONN_LISTEN] == []
            assert not launched.task.done()
            launched.proxy.site.placeholder_urls.add("http://close.test/")
            return await launched.task

    reply = asyncio.run(scenario())
    assert (reply.exit_code, reply.data.get("launched")) == (0, True), reply


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
def test_an_interrupt_ends_the_browser(engine, launching, reporter):
    async def scenario():
        async with launching(engine, reporter) as launched:
            await launched.report()
            assert launched.browser() in launched.processes
        return launched.task

    assert asyncio.run(scenario()).cancelled()


@pytest.mark.browser
def test_a_chromium_that_dies_is_not_taken_for_a_closed_window(launching, reporter):
    async def scenario():
        async with launching("chromium", reporter) as launched:
            await launched.report()
            launched.browser().kill()
            return await launched.task

    assert asyncio.run(scenario()).data["error"]["code"] == "browser-died"


@pytest.mark.browser
@pytest.mark.parametrize(
    ("engine", "words"),
    [
        ("chromium", "Chromium refused the build: Localization used, but default_locale wasn't specified in the manifest."),
        ("firefox", 'Firefox refused the build: Extension is invalid\nReading manifest: The "default_locale" property is required when a "_locales/" directory is present.'),
    ],
    ids=ENGINES,
)  # fmt: skip
def test_a_refusal_is_quoted_word_for_word(engine, words, launching, tmp_path):
    folder = write_extension(tmp_path / "refused", files={"_locales/en/messages.json": "{}"})

    async def scenario():
        async with launching(engine, folder) as launched:
            return await launched.task

    reply = asyncio.run(scenario())
    assert (reply.exit_code, reply.data["error"]) == (1, {"code": "install-refused", "message": words})


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_that_does_not_start_is_quoted(engine, reporter, tmp_path):
    program = tmp_path / "not-a-browser"
    program.write_text("#!/bin/sh\necho 'cannot open display' >&2\nexit 1\n")
    program.chmod(0o755)
    variables = {f"ORCHESTRATOR_{engine.upper()}": program, "DISPLAY": ":0"}
    ran = run("-C", reporter, COMMANDS[engine], "--launch", **variables)
    assert ran.code == 3
    assert "launch-failed: " in ran.err and "did not start: cannot open display." in ran.err


def test_no_display_is_refused(monkeypatch, reporter):
    monkeypatch.setattr("sys.platform", "linux")
    reply = asyncio.run(dispatch(commands()["run-in-chrome"], {"launch": True}, context_for(reporter, {"DISPLAY": ""})))
    assert (reply.exit_code, reply.data["error"]["code"]) == (1, "no-display")
    assert not (reporter / ".out").exists()


@pytest.mark.parametrize("name", COMMANDS.values())
def test_only_the_user_may_launch(name, reporter):
    reply = asyncio.run(dispatch(commands()[name], {"launch": True}, context_for(reporter, {}, caller="http")))
    assert reply.data["error"]["code"] == "not-allowed"
