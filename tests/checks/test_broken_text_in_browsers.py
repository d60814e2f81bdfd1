"""Each place outside a page's text where a broken word can show, in one scenario."""

import pytest

from tests.support import CASES, ENGINES, run, write_extension

pytestmark = pytest.mark.browser

POPUP = """const missing = {}.name, button = Object.assign(document.createElement("button"), {id: "go", textContent: "Go"});
document.body.append(button);
button.onclick = async () => {
  button.title = `Open ${missing}`;
  await navigator.clipboard.writeText(`[${missing}]`);
  const href = URL.createObjectURL(new Blob(["a"]));
  Object.assign(document.createElement("a"), {href, download: `notes-${missing}.txt`}).click();
  await chrome.notifications.create({type: "basic", iconUrl: "icon.png", title: "Saved", message: `${0 / missing} pages`});
  await fetch("https://log.test/", {method: "POST", mode: "no-cors", body: `by=${{}}`}).catch(() => {});
};"""
SAID = [
    'shows "undefined" in popup.html',
    'copies "undefined" to the clipboard',
    'A download has "undefined" in its name',
    'A notification shows "NaN"',
    'A request to log.test has "[object Object]" in its body',
]


def test_each_is_an_error_of_its_own(tmp_path):
    folder = write_extension(tmp_path / "ext", popup=POPUP, permissions=["notifications", "clipboardWrite"])
    (folder / "icon.png").write_bytes((CASES / "notification-buttons" / "icon.png").read_bytes())
    steps = ["preview-open popup", "preview-click #go", "expect-download notes-*", "expect-request https://log.test/"]
    (row,) = run("verify", folder, *(f"--step={line}" for line in steps), "--json").json["extensions"]
    for engine in ENGINES:
        messages = [one["message"] for one in row["engines"][engine]["errors"] if one["kind"] == "broken-text"]
        assert [sum(words in one for one in messages) for words in SAID] == [1] * len(messages), messages
