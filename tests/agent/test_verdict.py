"""Which replies count as a verdict on the workspace."""

import pytest

from orchestrator.agent.verdict import verdict_of
from orchestrator.frontends.catalog import commands
from orchestrator.reply import Reply
from tests.in_process import InProcessWorkspace, context_for
from tests.support import write_extension


@pytest.mark.parametrize(
    ("name", "arguments", "settings", "counts"),
    [
        ("verify", {"paths": ["./"], "strict": True, "settle": 9.0, "adapt": False}, "", True),
        ("preview-verify", {"engine": "both"}, 'engine = "firefox"', True),
        ("preview-verify", {"engine": "firefox"}, 'engine = "firefox"', True),
        ("preview-verify", {"engine": "chromium"}, "", False),
        ("preview-verify", {"surface": "popup"}, "", False),
        ("preview-verify", {"settle": 0.0}, "", False),
        ("preview-verify", {"strict": False}, "strict = true", False),
        ("preview-firefox", {}, "", False),
        ("firefox", {}, "", False),
        ("verify", {"open": "content"}, "", False),
        ("verify", {"adapt": True}, "adapt = false", False),
        ("verify", {"paths": ["easy"]}, "", False),
        ("verify", {"page": "blank.html"}, "", False),
        ("verify", {"route": ["*=blank.html"]}, "", False),
    ],
)
def test_a_pass_counts_only_when_it_was_no_easier(tmp_path, name, arguments, settings, counts):
    (tmp_path / "orchestrator.toml").write_text(settings)

    def heard(verdict):
        return verdict_of(commands()[name], arguments, Reply("", {"verdict": verdict}), context_for(tmp_path, {}))

    assert heard("PASS") == ("PASS" if counts else None)
    assert heard("FAIL") == (None if arguments.get("paths") == ["easy"] else "FAIL")


def test_a_pass_on_a_page_from_an_earlier_command_does_not_count(tmp_path):
    """The manifest is broken, so that no browser starts."""
    write_extension(tmp_path, files={"blank.html": ""})
    (tmp_path / "manifest.json").write_text("{")

    def heard(ran):
        reply = Reply("", {**ran.json, "verdict": "PASS"})
        return verdict_of(commands()["preview-verify"], {}, reply, context_for(tmp_path, {}))

    with InProcessWorkspace(tmp_path) as shell:
        assert heard(shell("preview-verify", "--json", code=1)) == "PASS"
        shell("preview-firefox", "--page", "blank.html", code=1)
        later = shell("preview-verify", "--json", code=1)
    assert heard(later) is None and "blank.html" in later.err
