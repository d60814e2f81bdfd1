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
