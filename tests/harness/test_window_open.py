"""The windows that an extension opens."""

import pytest

from tests.support import ENGINES, page, run, write_extension

pytestmark = pytest.mark.browser


def test_a_page_from_window_open_has_the_extensions_apis_and_its_errors_are_seen(tmp_path):
    folder = write_extension(
        tmp_path / "ext",
        popup='out.onclick = () => window.open(chrome.runtime.getURL("list.html"));',
        files={"list.html": page("list.js"), "list.js": "chrome.storage.local.set({ opened: true });\nnull.boom;"},
    )
    steps = ["preview-open popup", "preview-click #out", "expect-storage opened true"]
    (row,) = run("verify", folder, *(f"--step={line}" for line in steps), "--json").json["extensions"]
    for engine in ENGINES:
        assert [(one["file"], one["line"]) for one in row["engines"][engine]["errors"]] == [("list.js", 2)]


def test_the_popup_is_refused_over_a_window_with_no_toolbar(tmp_path):
    opens = 'out.onclick = () => chrome.windows.create({url: "https://example.com/article", type: "popup"});'
    folder = write_extension(tmp_path / "ext", popup=opens)
    lines = ["preview-open popup", "preview-click #out", "expect-tab */article", "preview-tab */article"]
    lines.append("preview-open popup")
    (row,) = run("verify", folder, *(f"--step={line}" for line in lines), "--open=content", "--json").json["extensions"]
    for engine in ENGINES:
        (error,) = row["engines"][engine]["errors"]
        assert "window with no toolbar" in error["message"]
