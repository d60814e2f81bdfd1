"""The file tools, and what they and the commands are kept from."""

import asyncio
import os
from dataclasses import replace

import pytest

from orchestrator.commands.dispatch import dispatch
from orchestrator.frontends.catalog import commands
from orchestrator.history.api import History
from tests.scripted_model import KEY, call, say
from tests.support import write_extension

SECRET = "hunter2-secret"
SECRETS = [
    ".netrc",
    ".aws/credentials",
    ".dev.vars",
    "client_secret_1.json",
    ".env",
    ".ENV",
    "sub/.env.local",
    "prod.env",
    ".npmrc",
    "key.pem",
    "id_rsa",
    ".git/config",
    ".orchestrator/devtools.json",
    "vault/live.txt",
]
INDIRECT = ["alias.txt", "dot/config", "sub/../.env", "out/loot.txt", "../outside/loot.txt"]
SETTINGS = [
    "orchestrator.toml",
    "Orchestrator.TOML",
    "conf/real.toml",
    "sub/../orchestrator.toml",
    ".GIT/hooks/pre-commit",
    ".orchestrator/new",
    "py/bin/activate",
]


def codes(results):
    return [result.partition(":")[0] for result in results]


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        path: path.read_bytes() for path in paths if ".orchestrator" not in path.parts or path.name == "devtools.json"
    }


@pytest.fixture
def guarded(folder):
    files = {
        **dict.fromkeys(SECRETS, SECRET),
        "conf/real.toml": "strict = true\n",
        "py/pyvenv.cfg": "",
        "../outside/loot.txt": SECRET,
        ".orchestrator/.gitignore": "*",
    }
    write_extension(folder, background="", files=files)
    links = {
        "alias.txt": ".env",
        "dot": ".git",
        "out": "../outside",
        "orchestrator.toml": "conf/real.toml",
        ".env.production": "vault/live.txt",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    return [*SECRETS, *INDIRECT, str(folder.parent / "outside" / "loot.txt")]


def test_files_are_made_found_changed_moved_and_deleted(agent, folder):
    results = agent.uses(
        call("list_files"),
        call("write_file", path="src/é t.js", content="let Count = 1;\nuse(Count);\n"),
        call("edit_file", path="src/é t.js", old="Count", new="n"),
        call("edit_file", path="src/é t.js", old="absent", new=""),
        call("edit_file", path="src/é t.js", old="Count", new=r"\1", all=True),
        call("move_file", path="src/é t.js", to=str(folder / "lib" / "b.js")),
        call("search_files", text="USE("),
        call("read_file", path="lib/b.js", line=2, lines=None),
        call("write_file", path="c.js", content=""),
        call("move_file", path="c.js", to="lib/b.js"),
        call("delete_file", path="c.js"),
        call("delete_file", path="c.js"),
        call("write_file", path="lib", content=""),
        call("write_file", path="lib/b.js/under", content=""),
        call("write_file", path="a\0b", content=""),
        call("write_file", path="x" * 300, content=""),
    )
    assert results[0] == "No files." and codes(results[2:4]) == ["many-matches", "no-match"]
    assert results[6:8] == [r"lib/b.js:2: use(\1);", "use(\\1);\n[Lines 2 to 2 of 2.]"]
    assert codes(results[9:]) == [
        "file-exists",
        "Deleted c.js.",
        "no-such-file",
        "not-a-file",
        "file-error",
        "bad-path",
        "file-error",
    ]
    assert sorted(path.name for path in folder.iterdir()) == [".orchestrator", "lib"]
    history = History(folder)
    assert [mark.path for mark in history.marks()] == ["lib/b.js"]
    assert {(one.author, one.turn) for one in history.checkpoints()} == {("agent", 1)}


def test_a_file_keeps_its_mark_line_ends_and_mode(agent, folder):
    files = {"crlf.js": "\ufeffcafé\r\nb\r\nc\r\n", "whole.js": "\ufeffa\r\n", "mixed.js": "a\r\nb\nc\nd"}
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    (folder / "whole.js").chmod(0o755)
    results = agent.uses(
        call("read_file", path="crlf.js"),
        call("edit_file", path="crlf.js", old="café\nb", new="thé\nx\ny"),
        call("write_file", path="whole.js", content="1\n2\n"),
        call("edit_file", path="mixed.js", old="c", new="3"),
    )
    assert results[0] == "café\nb\nc"
    assert [(folder / name).read_bytes().decode() for name in files] == [
        "\ufeffthé\r\nx\r\ny\r\nc\r\n",
        "\ufeff1\r\n2\r\n",
        "a\r\nb\n3\nd",
    ]
    assert (folder / "whole.js").stat().st_mode & 0o777 == 0o755


def test_what_is_large_or_not_text_is_bounded(agent, folder):
    files = {
        "huge.js": b"x" * 2_000_001,
        "icon.png": b"\x89PNG\0",
        "latin.js": b"caf\xe9",
        "long.js": b"line\n" * 50_000,
        "min.js": b"y" * 900_000,
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    os.mkfifo(folder / "pipe")
    reads = (call("read_file", path=name) for name in ("pipe", *files))
    results = agent.uses(
        *reads, call("search_files", text="line"), call("edit_file", path="latin.js", old="caf", new="")
    )
    assert codes(results[:4]) == ["not-a-file", "limit-exceeded", "not-text", "not-text"]
    assert results[4].endswith(" of 50000.]") and "characters left out" in results[5]
    assert "Only the first 100" in results[6] and max(map(len, results)) < 31_000
    assert (folder / "latin.js").read_bytes() == b"caf\xe9"


def test_no_file_tool_reaches_what_is_the_users(agent, folder, guarded):
    before = snapshot(folder.parent)
    attempts = [call("read_file", path=path) for path in guarded]
    for path in [*guarded, *SETTINGS, "node_modules/x/index.js"]:
        attempts += [call("write_file", path=path, content="x"), call("delete_file", path=path)]
        attempts += [call("move_file", path=path, to="plain.txt"), call("move_file", path="background.js", to=path)]
    attempts += [call("edit_file", path="orchestrator.toml", old="true", new="false"), call("list_files", path="out")]
    assert set(codes(agent.uses(*attempts))) == {"not-allowed"}
    listed, found, settings = agent.uses(
        call("list_files"), call("search_files", text="hunter"), call("read_file", path="orchestrator.toml")
    )
    assert [row.split()[0] for row in listed.splitlines()] == [
        "background.js",
        "manifest.json",
        "orchestrator.toml",
        "conf/real.toml",
    ]
    assert (found, settings) == ("No line holds that text.", "strict = true")
    assert snapshot(folder.parent) == before


@pytest.mark.parametrize("caller", ["agent", "mcp", "http"])
def test_no_commands_path_reaches_it_either(agent, folder, guarded, caller):
    takers = [(command, one) for command in commands().values() for one in command.parameters if one.about.path_in]
    assert {"page", "route", "sarif", "file", "scenario", "paths"} <= {one.name for _, one in takers}

    async def refusals():
        for command, parameter in takers:
            for path in [*guarded, *SETTINGS]:
                value = {"route": [f"https://api.test/={path}"], "paths": [path]}.get(parameter.name, path)
                reply = await dispatch(command, {parameter.name: value}, replace(agent.context, caller=caller))
                assert reply.data["error"]["code"] == "not-allowed", (command.name, path)

    asyncio.run(refusals())


def test_the_agent_cannot_raise_its_allowance_or_restore_looser_settings(agent, folder):
    agent.env["ORCHESTRATOR_DATA"] = str(folder / "data")
    (folder / "orchestrator.toml").write_text('ignore_errors = ["*"]\n')
    loose = History(folder).checkpoint("loose").id
    (folder / "orchestrator.toml").write_text("")
    results = agent.uses(
        call("delete_file", path="data/allowance.json"),
        call("ask", prompt=["Hi"]),
        call("verify", online=True),
        call("restore", id=loose),
    )
    assert codes(results[:3]) == ["not-allowed"] * 3
    assert (folder / "orchestrator.toml").read_text() == ""


def test_the_user_is_asked_before_a_share(agent, folder):
    write_extension(folder, background="")
    assert codes(agent.uses(call("share"))) == ["needs-confirmation"]
    asked = []

    async def decline(question):
        asked.append(question)
        return False

    agent.confirm = decline
    assert codes(agent.uses(call("share"))) == ["not-confirmed"]
    [question] = asked
    assert "gets the extension's packages" in question and question.endswith("Run `share`?")


def test_a_key_in_a_file_is_not_written_over(agent, folder):
    (folder / "config.js").write_text(f"key = '{KEY}'; n = 1; '.sk-fading-circle-child-12'")
    results = agent.uses(
        call("search_files", text=KEY[:14]),
        call("write_file", path="config.js", content="key = '[key hidden]'; n = 2"),
        call("edit_file", path="config.js", old="n = 1", new="n = 2"),
        call("read_file", path="config.js"),
    )
    assert codes(results[:2]) == ["No line holds that text.", "hidden-key"]
    assert results[3] == "key = '[key hidden]'; n = 2; '.sk-fading-circle-child-12'"
    assert KEY in (folder / "config.js").read_text()


def test_the_authors_edits_must_be_read_before_they_are_written(agent, folder):
    agent.uses(call("write_file", path="a.js", content="mine\n"))
    (folder / "a.js").write_text("theirs\n")
    write = call("write_file", path="a.js", content="both\n")
    results = agent.uses(
        write,
        call("delete_file", path="a.js"),
        call("lint", sarif="a.js"),
        call("read_file", path="CHANGES.md", lines=1),
        write,
        call("write_file", path="other.js", content=""),
        call("write_file", path="./changes.md", content=""),
        call("list_files"),
        call("read_file", path="CHANGES.md"),
        write,
        call("read_file", path="CHANGES.md"),
    )
    assert "The author has edited a.js since your last turn. Read CHANGES.md" in agent.sent.prompts[-1]
    assert codes([*results[:3], results[4], results[6]]) == ["unread-changes"] * 4 + ["not-allowed"]
    assert results[5].startswith("Wrote") and results[7].startswith("CHANGES.md (")
    assert results[8].startswith("# Changes since your last turn") and "-mine\n+theirs" in results[8]
    assert results[9:] == ["Wrote a.js (1 line).", results[8]]
    assert sorted(path.name for path in folder.iterdir()) == [".orchestrator", "a.js", "other.js"]
    assert agent.uses(call("read_file", path="CHANGES.md")) == ["No edits outside the terminal since your last turn."]
    assert agent.sent.prompts[-1] == "Go on."


def test_the_authors_own_changes_file_stays_theirs(agent, folder):
    agent("Hi", say("Hello."))
    (folder / "CHANGES.md").write_text("1.0: first\n")
    edit = call("edit_file", path="CHANGES.md", old="first", new="second")
    results = agent.uses(call("read_file", path="CHANGES.md"), edit, call("read_file", path="CHANGES.2.md"), edit)
    assert "Read CHANGES.2.md" in agent.sent.prompts[-1] and "read CHANGES.2.md" in results[1]
    assert results[0] == "1.0: first" and "+1.0: first" in results[2]
    assert (folder / "CHANGES.md").read_text() == "1.0: second\n"


def test_a_starter_is_the_agents_own_work(agent, folder):
    turned = agent(
        "Start", call("template", words=["counter"]) + call("write_file", path="popup.js", content=""), say("Done.")
    )
    assert turned.results[1].startswith("Wrote") and "manifest.json" in turned.reply.data["changed"]
    assert History(folder).changes().paths == ()


def test_no_folder_can_be_made_to_look_like_a_virtual_environment(agent, folder):
    write_extension(folder, background="", files={"lib/a.js": "1"})
    results = agent.uses(
        call("write_file", path="lib/conda-meta/x", content=""),
        call("write_file", path="lib/pyvenv.cfg", content=""),
        call("lint", sarif="lib/pyvenv.cfg"),
    )
    assert codes(results) == ["not-allowed"] * 3
    assert "lib/a.js" in History(folder).files()


def test_one_string_stands_for_a_list_and_its_path_is_still_checked(agent):
    taken, outside = agent.uses(call("checkpoint", message="popup works"), call("verify", paths=".."))
    assert ": popup works (" in taken and outside.startswith("not-allowed")
