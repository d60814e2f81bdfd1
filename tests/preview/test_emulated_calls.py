import re

from tests.support import Workspace, page, write_extension


def test_the_trace_tells_the_lanes_apart_and_a_rule_can_be_switched_off(tmp_path):
    code = 'chrome.storage.local.set({a: 1});\nchrome.sidePanel.setOptions({path: "panel.html"});'
    files = {"panel.html": page("panel.js"), "panel.js": ""}
    write_extension(tmp_path, code, files=files, permissions=["storage", "sidePanel"])
    with Workspace(tmp_path, ORCHESTRATOR_ENGINE="firefox") as preview:
        [_, emulated] = preview("preview-trace", "--lane", "emulated").out.splitlines()
        row = r"  t\+\d+ms background chrome.sidePanel.setOptions lane=emulated downgraded=yes dur=\d+ms"
        assert re.fullmatch(row, emulated)
        [_, real] = preview("preview-trace", "--lane", "real").out.splitlines()
        assert "chrome.storage.local.set lane=real dur=" in real
        preview("preview-open", "side-panel")
        assert preview("preview-text").out == "ready\n"

        (tmp_path / "orchestrator.toml").write_text('disable_rules = ["side-panel"]')
        assert "Firefox has no chrome.sidePanel." in preview("preview-errors", code=1).out
