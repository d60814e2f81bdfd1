"""`ask` as a script runs it, and whole turns against real browsers."""

import json
import signal
import subprocess

import pytest

from orchestrator.history.api import History
from tests.in_process import InProcessWorkspace, run_in_process
from tests.scripted_model import call, fail, hang, say
from tests.servers import own_server
from tests.support import PROGRAM, environment, page, write_extension

MANIFEST = {
    "manifest_version": 3,
    "name": "Greeter",
    "version": "1.0",
    "background": {"service_worker": "background.js"},
    "action": {"default_popup": "popup.html"},
    "browser_specific_settings": {"gecko": {"strict_min_version": "999.0"}},
}


def after(words, step):
    def checked(request):
        assert words in request.results[-1], request.results[-1]
        return step

    return checked


@pytest.mark.browser
@pytest.mark.parametrize("protocol", ["anthropic"])
def test_a_turn_reads_firefoxs_errors_mends_them_and_passes(agent, model, folder):
    files = {
        "manifest.json": json.dumps(MANIFEST),
        "background.js": "\nnavigator.userAgentData.brands.at(0);\n",
        "popup.html": page("popup.js"),
        "popup.js": "",
    }
    (folder / "orchestrator.toml").write_text('engine = "firefox"\n')
    writes = sum((call("write_file", path=name, content=text) for name, text in files.items()), say("Writing it."))
    with InProcessWorkspace(folder, **model.variables) as workspace:
        failed = agent("Make a greeter", writes, call("preview-verify"), say("It works.\nPASS"))
        assert (failed.reply.exit_code, failed.reply.text) == (1, "Verdict: FAIL, from `preview-verify`.")
        sentence = workspace("preview-firefox", "--json", code=1).json["engines"]["firefox"]["refusal"]
        assert "999.0" in sentence

        def mend_the_manifest(request):
            assert f"Firefox refuses this build: {sentence}" in request.prompts[-1]
            return call("edit_file", path="manifest.json", old="999.0", new="128.0") + call(
                "preview-errors", engine="firefox"
            )

        model.script(
            mend_the_manifest,
            after("background.js:2", call("preview-verify")),
            after(
                "navigator.userAgentData is undefined",
                call("edit_file", path="background.js", old="userAgentData.", new="userAgentData?."),
            ),
            call("preview-screenshot", file="page.png")
            + call("preview-open", surface="popup")
            + call("preview-screenshot", file="popup.png"),
            call("preview-verify"),
            after("PASS", say("Mended.")),
        )
        ran = workspace("ask", "Mend", "it")
        assert ran.out.splitlines() == ["Mended.", "Verdict: PASS, from `preview-verify`."]
        assert "> edit_file background.js" in ran.err
        assert agent.sent.images == [(folder / name).read_bytes() for name in ("page.png", "popup.png")]
        assert "iVBOR" not in History(folder).conversation().turns[-1].messages

        blind = agent("Look", call("preview-screenshot"), fail(400, "No images here"), say("I cannot see."))
        assert (blind.code, agent.sent.images, len(model.requests[-2].images)) == (None, [], 1)
        assert "Firefox refuse" not in agent.sent.prompts[-2]

        stale = agent(
            "Tidy",
            call("preview-verify"),
            after("PASS", call("write_file", path="popup.js", content="oops(")),
            say("PASS"),
        )
        assert (stale.reply.exit_code, stale.reply.data["verdict"]) == (3, None)
        assert stale.reply.text.startswith("Not verified")

        assert_a_first_run_fault_is_not_hidden(agent, workspace)


def assert_a_first_run_fault_is_not_hidden(agent, workspace):
    """Neither by what the preview has stored, after a request that only the user could allow, nor by a scenario."""
    reads, seeds = "chrome.storage.local.get().then(({user}) => user.name)", "chrome.storage.local.set({user: {}})"
    overruled = after("passes, but a new installation, left to itself, does not.", say("PASS"))
    with own_server() as server:
        workspace("preview-navigate", "--allow-host", server.host)
        in_preview = agent(
            "Greet by name",
            call("edit_file", path="manifest.json", old='"version"', new='"permissions": ["storage"], "version"')
            + call("preview-eval", realm="background", expression=seeds)
            + call("write_file", path="popup.js", content=f'fetch("{server.url}").finally(() => {reads});')
            + call("preview-verify"),
            overruled,
        )
    assert in_preview.reply.text == f"Verdict: FAIL, from `verify --allow-host {server.host}`."
    assert "popup.js:1" in agent.sent.results[-1]
    in_scenario = agent(
        "Try again",
        call("write_file", path="popup.js", content=reads)
        + call("write_file", path="seed.txt", content=f"preview-eval --realm background '{seeds}'")
        + call("verify", scenario="seed.txt"),
        overruled,
    )
    assert (in_scenario.reply.exit_code, in_scenario.reply.text) == (1, "Verdict: FAIL, from `verify`.")


@pytest.mark.browser
def test_the_browsers_are_no_way_round_to_a_secret(agent, folder):
    write_extension(
        folder,
        background="",
        popup="",
        files={".env": "hunter2"},
        host_permissions=["<all_urls>", "file:///*"],
        permissions=["tabs", "scripting"],
    )
    url = (folder / ".env").as_uri()
    in_a_tab = f"""(async () => {{
        const tab = await chrome.tabs.create({{url: "{url}"}});
        while ((await chrome.tabs.get(tab.id)).status !== "complete") await new Promise((go) => setTimeout(go, 50));
        return chrome.scripting.executeScript({{target: {{tabId: tab.id}}, func: () => document.body.innerText}});
    }})()"""
    fetches = [f"(await fetch('{address}')).text()" for address in (url, "/.env")]

    def assert_out_of_reach(engine):
        expressions = ("6 * 7", *fetches, in_a_tab)
        results = agent.uses(
            *(call("preview-eval", realm="background", engine=engine, expression=one) for one in expressions),
            call("preview-navigate", fixture=url, engine=engine),
        )
        assert results[0] == "42" and "hunter2" not in "".join(results), results

    with InProcessWorkspace(folder):
        assert_out_of_reach("chromium")
        # Chromium forgets an extension's settings when it is uninstalled.
        in_chromium = {"realm": "background", "engine": "chromium"}
        results = agent.uses(
            call("preview-eval", expression="void chrome.management.uninstallSelf()", **in_chromium),
            call("write_file", path="background.js", content="var again = true;"),
            call(
                "preview-eval", expression="[again, await chrome.extension.isAllowedFileSchemeAccess()]", **in_chromium
            ),
        )
        assert json.loads(results[2]) == [True, False]
        # A `key` gives it another id.
        results = agent.uses(
            call("edit_file", path="manifest.json", old='"version"', new='"key": "QUJDREVGR0g=", "version"'),
            call(
                "preview-eval",
                expression="[chrome.runtime.id, await chrome.extension.isAllowedFileSchemeAccess()]",
                **in_chromium,
            ),
            call("preview-verify", engine="chromium"),
        )
        assert json.loads(results[1]) == ["jkmcbjhnjcficfhlbkoiegdoecbeoemn", False] and results[2].endswith("PASS")
        # Last, so that Firefox does not install each edit too.
        assert_out_of_reach("firefox")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_a_conversation_that_goes_on(agent, model, folder, number):
    model.script(say("Starting.\n") + call("write_file", path="a.js", content="one"), hang("Now"))
    command = [*PROGRAM, "-C", folder, "ask", "Write"]
    with subprocess.Popen(
        command, env=environment(**model.variables), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as asking:
        assert asking.stdout.readline() == "Starting.\n" and model.hanging.wait(60)
        asking.send_signal(number)
        assert "Traceback" not in asking.communicate()[1]
    assert asking.returncode == (130 if number == signal.SIGINT else -number)
    agent("Go on", say("Yes."))
    assert agent.sent.results == ["Wrote a.js (1 line)."]


def test_json_is_one_document_and_words_are_no_verdict(agent, model, folder):
    agent("Earlier", say("Yes."))
    model.script(call("write_file", path="a.js", content=""), say("\x1b[2JPASS"))
    ran = run_in_process("-C", folder, "ask", "--json", "--new", "Write", **model.variables)
    assert (ran.code, ran.json["verdict"], ran.json["changed"], ran.json["turn"]) == (3, None, ["a.js"], 2)
    assert ran.json["tools"] == [
        {"name": "write_file", "written": "write_file a.js", "ok": True, "result": "Wrote a.js (0 lines)."}
    ]
    assert agent.sent.prompts == ["Write"] and "\x1b" not in ran.err
    talk = agent("Does it work?", say("PASS"))
    assert talk.reply.exit_code == 0 and talk.reply.text.startswith("Not verified")


def test_with_no_model_or_no_prompt_ask_says_so(folder):
    ran = run_in_process("-C", folder, "ask", "Hi")
    assert ran.code == 1 and ran.err.startswith("no-model: ")
    assert run_in_process("-C", folder, "ask", " ").code == 2
