"""Each scenario that is given runs on an installation of its own, and is named in every report."""

import pytest
from lxml import etree

from tests.support import COUNTER, ENGINES, run

pytestmark = pytest.mark.browser

ADD_ONE = "preview-open popup\npreview-click #add\nexpect-text #count {}\n"
VERDICTS = {"one.txt": "PASS", "two.txt": "FAIL", "one-again.txt": "PASS"}


def test_each_has_its_own_verdict_row_and_case(tmp_path):
    for name, verdict in VERDICTS.items():
        (tmp_path / name).write_text(ADD_ONE.format("1" if verdict == "PASS" else "2 --timeout 0"))
    flags = [word for name in VERDICTS for word in ("--scenario", name)]
    ran = run("verify", COUNTER, *flags, "--json", "--junit", "report.xml", "--html", "report.html", cwd=tmp_path)
    assert ran.code == 1
    for engine in ENGINES:
        result = ran.engines[engine]
        assert {one["file"]: one["verdict"] for one in result["scenarios"]} == VERDICTS
        assert [(one["file"], one["line"]) for one in result["errors"]] == [("two.txt", 3)]
        assert all(f"--scenario {name}" in result["command"] for name in VERDICTS)
    cases = etree.parse(tmp_path / "report.xml").xpath("//testcase[starts-with(@name, 'scenario ')]")
    assert [(case.get("name"), len(case.findall("failure"))) for case in cases] == 2 * [
        (f"scenario {name}", verdict == "FAIL") for name, verdict in VERDICTS.items()
    ]
    assert (tmp_path / "report.html").read_text().count("The scenario, step by step") == len(VERDICTS)
