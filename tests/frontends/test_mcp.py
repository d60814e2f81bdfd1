import asyncio
import base64
import json
import shutil
import signal
import subprocess

import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult, Implementation

from orchestrator.frontends.catalog import commands
from tests.in_process import InProcessWorkspace, run_in_process
from tests.support import (
    COUNTER,
    PROGRAM,
    ROOT,
    environment,
    eventually,
    first_named,
    survivors,
    write_extension,
)

ERAS = ("legacy", "auto")
DRY_RUN = {"store": "firefox", "dry_run": True}


def connect(folder, *flags, **options):
    arguments = [*PROGRAM[1:], "-C", str(folder), "mcp", *flags]
    return Client(StdioServerParameters(command=PROGRAM[0], args=arguments, env=environment()), **options)


def code_of(result):
    assert result.is_error
    return result.structured_content["error"]["code"]


def server_for(folder):
    return next(child for child in psutil.Process().children() if {"mcp", str(folder)} <= set(child.cmdline()))


@pytest.fixture
def counter(tmp_path):
    with InProcessWorkspace(shutil.copytree(COUNTER, tmp_path / "my café")) as workspace:
        yield workspace


@pytest.mark.parametrize("era", ERAS)
def test_the_user_is_asked_to_confirm_and_what_is_theirs_alone_is_neither_offered_nor_run(tmp_path, era):
    questions, answers = [], ["decline", "cancel", "accept"]
    as_the_user = run_in_process("-C", tmp_path, "publish", "--store", "firefox", "--dry-run", "--json").json

    async def answer(_context, form):
        questions.append(form.message)
        action = answers.pop(0)
        return ElicitResult(action=action, content={} if action == "accept" else None)

    async def session():
        async with connect(tmp_path, mode=era, elicitation_callback=answer) as client:
            codes = [code_of(await client.call_tool("publish", DRY_RUN)) for _ in range(3)]
            assert codes == ["not-confirmed", "not-confirmed", as_the_user["error"]["code"]]
            assert questions == ["Run `publish --store firefox --dry-run`?"] * 3

            assert "verify" in client.instructions
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert set(tools) == {name for name, command in commands().items() if not command.traits.user_only}
            assert not {"setup", "dev", "mcp", "terminal"} & set(tools)
            hints = {
                name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint)
                for name, tool in tools.items()
            }
            assert [hints[name] for name in ("expect-text", "lint", "restore")] == [
                (True, False),
                (False, False),
                (False, True),
            ]
            offered = {name for tool in tools.values() for name in tool.input_schema["properties"]}
            assert "engine" in offered and not offered & {"online", "allow_host", "launch", "headed", "yes"}

            started = await client.call_tool("template", {"words": ["counter"]})
            assert not started.is_error and "manifest.json" in started.structured_content["files"]
            assert started.content[0].text == started.structured_content["output"]
            assert json.loads(started.content[-1].text)["files"] == started.structured_content["files"]
            await client.call_tool("checkpoint", {"message": "before"})
            (tmp_path / "popup.css").write_text("p {}")
            for _ in range(2):
                assert (await client.call_tool("changes", {})).structured_content["paths"] == ["popup.css"]
            for name, arguments in [
                ("mcp", {}),
                ("verify", {"allow_host": ["extension.invalid"]}),
                ("adapt", {"path": ".."}),
                ("preview-screenshot", {"file": "../shot.png"}),
            ]:
                assert code_of(await client.call_tool(name, arguments)) == "not-allowed"
            assert code_of(await client.call_tool("preview-open", {"surface": 3})) == "bad-arguments"
            with pytest.raises(MCPError, match="no tool"):
                await client.call_tool("shell", {})

    asyncio.run(session())


@pytest.mark.parametrize("era", ERAS)
def test_a_client_with_a_limit_gets_the_core_set_and_reaches_the_rest_under_the_same_rules(tmp_path, era):
    async def session():
        async with connect(tmp_path, mode=era, client_info=Implementation(name="cursor-vscode", version="1")) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            documented = (ROOT / "docs" / "mcp.md").read_text().partition("### The core set")[2].partition("\n## ")[0]
            assert f"a list of {len(tools)}:" in documented and all(f"`{name}`" in documented for name in tools)
            listed = tools["run-command"].description.rstrip(".").rpartition(": ")[2].split(", ")
            assert {*listed, *tools} >= {name for name, command in commands().items() if not command.traits.user_only}

            about = await client.call_tool("describe-command", {"name": "checkpoint"})
            assert about.structured_content["arguments"]["required"] == ["message"]
            taken = await client.call_tool("run-command", {"name": "checkpoint", "arguments": {"message": "one"}})
            assert taken.structured_content["message"] == "one"
            assert len((await client.call_tool("checkpoints", {})).structured_content["checkpoints"]) == 1
            for name, arguments, code in [
                ("setup", {}, "not-allowed"),
                ("adapt", {"path": ".."}, "not-allowed"),
                ("publish", DRY_RUN, "needs-confirmation"),
                ("shell", {}, "bad-arguments"),
                ("lint", "--strict", "bad-arguments"),
            ]:
                assert code_of(await client.call_tool("run-command", {"name": name, "arguments": arguments})) == code

    asyncio.run(session())


@pytest.mark.parametrize(("tools", "client", "has_all"), [("all", "cursor-vscode", True), ("core", "other", False)])
def test_the_flag_chooses_the_tools_for_any_client(tmp_path, tools, client, has_all):
    async def names():
        async with connect(tmp_path, "--tools", tools, client_info=Implementation(name=client, version="1")) as one:
            return {tool.name for tool in (await one.list_tools()).tools}

    assert ("preview-drag" in asyncio.run(names())) == has_all


@pytest.mark.browser
def test_a_client_drives_both_browsers_and_leaves_none_behind(counter):
    async def session():
        async with connect(counter.folder) as client:
            # This client cannot ask its user.
            assert code_of(await client.call_tool("publish", DRY_RUN)) == "needs-confirmation"
            assert not (await client.call_tool("preview-open", {"surface": "popup"})).is_error
            shot = await client.call_tool("preview-screenshot", {})
            assert [part.type for part in shot.content] == ["text", "image", "image"], shot.content[0]
            assert all(base64.b64decode(image.data).startswith(b"\x89PNG") for image in shot.content[1:])

            odd = await client.call_tool("preview-eval", {"expression": "'é\\ud83d'"})
            assert odd.structured_content["engines"]["firefox"]["result"].startswith("é")

            deep = await client.call_tool(
                "preview-eval", {"expression": "JSON.parse('['.repeat(280) + ']'.repeat(280))"}
            )
            assert deep.content[0].text.count("[") == 280 and "too deeply" in str(deep.structured_content)

            write_extension(counter.folder, "throw new Error('boom');")
            failed = await client.call_tool("preview-verify", {"engine": "chromium"})
            assert failed.is_error and "error" not in failed.structured_content
            assert failed.structured_content["verdict"] == failed.content[0].text.splitlines()[-1] == "FAIL"
            assert "boom" in failed.content[0].text
            return [counter.process, *counter.process.children(recursive=True)]

    processes = asyncio.run(session())
    eventually(lambda: not survivors(processes))


@pytest.mark.browser
def test_a_cancelled_call_closes_its_browser_and_the_users_preview_is_spared(tmp_path):
    write_extension(tmp_path, "setTimeout(function again() { setTimeout(again, 50); }, 50);")

    async def session():
        async with connect(tmp_path) as client:
            assert not (await client.call_tool("build", {})).is_error
            server = server_for(tmp_path)
            call = asyncio.create_task(client.call_tool("verify", {"engine": "chromium", "settle": 600}))
            await asyncio.to_thread(eventually, lambda: first_named(server.children(recursive=True), "chromium"))
            started = server.children(recursive=True)
            call.cancel()
            await asyncio.to_thread(eventually, lambda: not survivors(started))
            assert not (await client.call_tool("adapt", {})).is_error
            assert code_of(await client.call_tool("stop", {})) == "not-allowed"

    with InProcessWorkspace(tmp_path) as workspace:
        workspace("build")
        users = workspace.process
        asyncio.run(session())
        assert survivors([users])


@pytest.mark.parametrize("ending", ["end of input", "signal"])
def test_stdout_holds_only_protocol_and_the_preview_ends_with_the_server(counter, ending):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "build"}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROGRAM, "mcp"], cwd=counter.folder, env=environment(), text=True, **pipes) as server:

        def send(*messages):
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(*messages)
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        preview = counter.process
        # This client, of the legacy era, cannot ask its user.
        send({"id": 3, "method": "tools/call", "params": {"name": "publish", "arguments": DRY_RUN}})
        refused = json.loads(server.stdout.readline())["result"]
        assert refused["isError"] and refused["structuredContent"]["error"]["code"] == "needs-confirmation"
        server.send_signal(signal.SIGTERM) if ending == "signal" else server.stdin.close()
        assert server.wait(60) == (128 + signal.SIGTERM if ending == "signal" else 0)
        assert (server.stdout.read(), server.stderr.read()) == ("", "")
    eventually(lambda: not survivors([preview]))
