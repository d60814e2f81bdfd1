"""A missing answer fails an extension only on evidence, and so does whatever else we may have caused."""

import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.servers import own_server
from tests.support import ENGINES, PROGRAM, Ran, environment, eventually, first_named, verify_each, write_extension

pytestmark = pytest.mark.browser

# So that a stop of a few seconds outlasts the limit.
IMPATIENT = "from orchestrator.harness import reuse\nreuse.PATIENCE_SECONDS = 2\n"


def test_a_stopped_browser_does_not_fail_a_healthy_extension(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(IMPATIENT)
    log = tmp_path / "log"
    with own_server() as server:
        server.answering.clear()
        folder = write_extension(tmp_path / "x", f"fetch('{server.url}');", host_permissions=["<all_urls>"])
        command = [*PROGRAM, "verify", folder, "--json", "--settle", "3600", "--allow-host", server.host]
        env = environment(PYTHONPATH=tmp_path, ORCHESTRATOR_LOG=log)
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as child:
            eventually(lambda: len(server.seen) == 2, 120)
            browsers = [first_named(psutil.Process(child.pid).children(recursive=True), name) for name in ENGINES]
            pages = [one for browser in browsers for one in browser.children(recursive=True)]
            pages = [
                one
                for one in pages
                if "--extension-process" in (line := " ".join(one.cmdline()).strip()) or line.endswith(" tab")
            ]
            for process in pages:
                process.send_signal(signal.SIGSTOP)
            try:
                eventually(lambda: "NotResponding(" in (text := log.read_text()) and "CancelledError(" in text, 120)
            finally:
                for process in pages:
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(signal.SIGCONT)
                server.answering.set()
            ran = Ran(child.wait(), child.stdout.read(), "")
    assert [(one["verdict"], one["errors"]) for one in ran.engines.values()] == [("PASS", [])] * 2


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    top = tmp_path_factory.mktemp("causes")
    (top / "orchestrator.toml").write_text('ignore_errors = ["known"]')
    blocked = "fetch('https://news.test/').catch(() => {}).then(() => fetch('https://api.test/').catch(() => {})).then(() => null.a);"
    rejected = (
        "chrome.runtime.onInstalled.addListener(async () => {\n  await chrome.tabs.get(987654);\n  console.log(1);\n});"
    )
    extensions = {
        "uninstalls": {
            "background": "chrome.runtime.onInstalled.addListener(() => chrome.management.uninstallSelf());",
            "popup": "",
        },
        "reloads": {"background": "setTimeout(() => chrome.runtime.reload(), 10);", "popup": ""},
        "floods": {
            "background": f"for (let n = 0; n < 250; n++) Promise.reject(new Error(`known ${{n}}`));\n{rejected}",
            "content": "\nchrome.runtime.connect();",
        },
        "blocked": {"background": blocked},
        "no-locale": {"default_locale": "en", "files": {"_locales/en/messages.json": "{"}},
    }
    for name, extension in extensions.items():
        write_extension(top / name, **extension)
    return verify_each(extensions, cwd=top)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "cause"), [("uninstalls", "uninstalled itself"), ("reloads", "reloads itself in a loop")]
)
def test_an_extension_that_does_not_stay_fails_with_the_cause(results, engine, name, cause):
    result = results[name][engine]
    assert result["verdict"] == "FAIL" and any(cause in error["message"] for error in result["errors"]), result


@pytest.mark.parametrize("engine", ENGINES)
def test_ignored_errors_do_not_use_up_those_that_are_kept(results, engine):
    result = results["floods"][engine]
    assert result["ignored"] == 250
    assert not any("more errors" in error["message"] for error in result["errors"])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_rejected_call_is_placed_at_the_call(results, engine):
    (error,) = (one for one in results["floods"][engine]["errors"] if "987654" in one["message"])
    assert (error["file"], error["line"]) == ("background.js", 3)


def test_a_port_that_nobody_answers_is_placed_at_its_call(results):
    (error,) = (one for one in results["floods"]["chromium"]["errors"] if "Receiving end" in one["message"])
    assert (error["file"], error["line"]) == ("content.js", 2)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_likeliest_blocked_request_is_named_first(results, engine):
    (error,) = results["blocked"][engine]["errors"]
    assert error["doubt"].index("https://api.test/") < error["doubt"].index("https://news.test/")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_refusal_names_the_users_file_and_not_our_copy(results, engine):
    refusal = results["no-locale"][engine]["refusal"]
    assert "messages.json" in refusal and "orchestrator-" not in refusal
