"""A page that an extension's page opens with `window.open` is watched, and is as it would be unwatched."""

import pytest

from tests.support import ENGINES, page, run, write_extension

pytestmark = pytest.mark.browser


def test_it_has_the_extensions_apis_and_its_errors_are_seen(tmp_path):
    folder = write_extension(
        tmp_path / "ext",
        popup='out.onclick = () => window.open(chrome.runtime.getURL("list.html"));',
        files={"list.html": page("list.js"), "list.js": "chrome.storage.local.set({ opened: true });\nnull.boom;"},
    )
    steps = ["preview-open popup", "preview-click #out", "expect-storage opened true"]
    (row,) = run("verify", folder, *(f"--step={line}" for line in steps), "--json").json["extensions"]
    for engine in ENGINES:
        assert [(one["file"], one["line"]) for one in row["engines"][engine]["errors"]] == [("list.js", 2)]
