"""The checks read an extension's own page that it shows in a frame of a web page."""

import pytest

from tests.support import ENGINES, page, run, write_extension

pytestmark = pytest.mark.browser

CONTENT = """const button = Object.assign(document.createElement("button"), {id: "show", textContent: "Panel"});
const [holder, frame] = ["div", "iframe"].map((tag) => document.createElement(tag));
frame.src = `${chrome.runtime.getURL("panel.html")}#${encodeURIComponent(document.title)}`;
frame.style.cssText = "visibility: hidden; position: fixed; top: 0; right: 0; width: 300px; height: 200px";
holder.attachShadow({mode: "closed"}).append(frame);
document.body.append(button, holder);
button.onclick = () => { frame.style.visibility = "visible"; };"""
FAULTY = """document.querySelector("#by").textContent = `By ${{}.name}`;
document.querySelector("#title").innerHTML = decodeURIComponent(location.hash.slice(1));"""
MENDED = FAULTY.replace("{}.name", '"nobody"').replace("innerHTML", "textContent")


def with_a_panel(folder, script, style):
    body = f'<style>{style}</style><p id="note">About this page</p><p id="by"></p><p id="title"></p>'
    return write_extension(
        folder,
        content=CONTENT,
        files={"panel.html": page("panel.js", body), "panel.js": script},
        web_accessible_resources=[{"resources": ["panel.html"], "matches": ["<all_urls>"]}],
    )


def test_its_faults_are_found_once_it_is_on_show_and_their_steps_pass_when_mended(tmp_path):
    faulty = with_a_panel(tmp_path / "faulty", FAULTY, "body { background: #fff } #note { color: #fafafa }")
    # Nothing is known of what lies behind a frame with no background.
    mended = with_a_panel(tmp_path / "mended", MENDED, "#note { color: #fafafa }")
    results = run("verify", faulty, "--explore", "--strict", "--json").engines
    for engine in ENGINES:
        found = {one["kind"]: one for one in results[engine]["errors"]}
        assert sorted(found) == ["broken-text", "markup-injection", "unreadable"], found
        for one in found.values():
            assert "panel.html" in one["message"] + one["explanation"] and "preview-click #show" in one["steps"]

    for kind, one in found.items():
        (tmp_path / f"{kind}.txt").write_text("\n".join(one["steps"]), "utf-8")
    scenarios = [f"--scenario={tmp_path / kind}.txt" for kind in found]
    rows = run("verify", faulty, mended, *scenarios, "--json").json["extensions"]
    verdicts = [{one["verdict"] for own in row["engines"].values() for one in own["scenarios"]} for row in rows]
    assert verdicts == [{"FAIL"}, {"PASS"}], rows


def test_firefoxs_notice_of_a_deprecated_call_in_a_frame_is_no_error(tmp_path):
    files = {"panel.html": page("panel.js"), "panel.js": 'chrome.extension.getURL("");'}
    folder = write_extension(
        tmp_path / "old", content=CONTENT, files=files, manifest_version=2, web_accessible_resources=["panel.html"]
    )
    result = run("verify", folder, "--engine", "firefox", "--json").engines["firefox"]
    assert result["errors"] == [] and any("runtime.getURL" in one["message"] for one in result["warnings"])


def test_a_frames_timers_are_waited_for(tmp_path):
    folder = with_a_panel(tmp_path / "late", "setTimeout(() => null.title, 700);", "")
    results = run("verify", folder, "--json").engines
    found = {engine: [(one["realm"], one["file"]) for one in results[engine]["errors"]] for engine in ENGINES}
    assert found == {engine: [("surface", "panel.js")] for engine in ENGINES}
