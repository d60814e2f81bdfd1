import re
import runpy
from dataclasses import fields
from itertools import groupby

from manifest_adapters.adapt import RULE_NAMES
from orchestrator.commands.syntax.parser import parse
from orchestrator.frontends.catalog import commands
from orchestrator.lint.findings import RULES
from orchestrator.workspace.settings import Settings
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert generator["REFERENCE"].read_text("utf-8") == generator["reference"](), (
        "Run: .venv/bin/python tools/reference.py"
    )


def test_each_group_of_commands_has_one_heading():
    headings = [group for group, _ in groupby(command.group for command in commands().values())]
    assert len(headings) == len(set(headings))


def test_help_writes_each_flag_as_it_is_typed(capsys):
    assert parse(["preview-describe", "--help"], commands()) == 0
    shown = capsys.readouterr().out
    assert shown.startswith("orchestrator preview-describe\n")
    assert re.search(r"--host +Act on", shown) and re.search(r"--limit N +How many.*\sDefault:\s+80", shown, re.DOTALL)


def test_the_program_alone_lists_every_command(capsys):
    assert parse([], commands()) == 2
    shown = capsys.readouterr().out
    assert [one.name for one in commands().values() if f"\n  {one.typed} " not in shown] == []


def test_every_setting_is_documented():
    listed = re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs" / "settings.md").read_text("utf-8"))
    of_one_run = ("known_browsers", "built", "renewed_references")
    assert listed == [field.name for field in fields(Settings) if field.name not in of_one_run]


def test_the_readme_lists_every_page_and_no_link_is_broken():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")) for page in PAGES}
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links[PAGES[0]])
    assert [
        (page.name, link) for page, found in links.items() for link in found if not (page.parent / link).exists()
    ] == []


def test_every_link_to_a_section_has_its_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / (file or page.name), anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text("utf-8"))
    ]
    assert links and [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_every_rule_of_the_adapter_and_of_lint_is_documented():
    for page, rules in (("adapter.md", RULE_NAMES), ("lint.md", RULES)):
        listed = re.findall(r"(?m)^\| `([\w-]+)`", (ROOT / "docs" / page).read_text("utf-8"))
        assert set(rules) <= set(listed)
