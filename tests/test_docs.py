import re
import runpy
from dataclasses import fields

from orchestrator.workspace.settings import Settings
from tests.support import ROOT


def test_the_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert generator["REFERENCE"].read_text("utf-8") == generator["reference"](), (
        "Run: .venv/bin/python tools/reference.py"
    )


def test_every_setting_is_documented():
    listed = re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs" / "settings.md").read_text("utf-8"))
    assert listed == [field.name for field in fields(Settings)]


def test_the_readme_lists_every_page_and_no_link_is_broken():
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")) for page in pages}
    assert {f"docs/{page.name}" for page in pages[1:]} <= set(links[pages[0]])
    assert [
        (page.name, link) for page, found in links.items() for link in found if not (page.parent / link).exists()
    ] == []
