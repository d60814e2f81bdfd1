"""Small extensions whose `expected.json` holds what Chromium and Firefox ESR were measured to do with them.

It has three measurements: `chromium` and `firefox_as_is`, of the untouched extension, and `firefox_naive`, after only
turning `service_worker` into `scripts`. For each browser, `adapted` names the one that the adapted package must match.
"""

import json
import os
import shutil
from contextlib import closing

import pytest

from orchestrator.build.builder import Builder
from tests.support import CASES, ENGINES, ROOT, verify_each

pytestmark = pytest.mark.browser

EXPECTED = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(CASES.glob("*/expected.json"))}
AS_IS = {"chromium": "chromium", "firefox": "firefox_as_is"}
IMPORT_CASES = sorted((ROOT / "tests" / "manifest_adapters" / "import_cases").iterdir())


def verify_in(engine, folders, *flags):
    """One engine at a time, or each case on which the two differ would be run again to confirm that."""
    esr = shutil.which("firefox-esr")
    variables = {"ORCHESTRATOR_FIREFOX": esr} if esr else {}
    results = verify_each(folders, "--engine", engine, "--open", "content,popup", *flags, **variables)
    return {name: engines[engine] for name, engines in results.items()}


def adapting_changes(folder, engine):
    with closing(Builder(folder, os.environ)) as builder:
        untouched, adapted = builder.build(engine, False), builder.build(engine, True)
        return (untouched.files.digest, untouched.manifest, ()) != (
            adapted.files.digest,
            adapted.manifest,
            adapted.adaptations,
        )


@pytest.fixture(scope="module")
def as_is():
    return {engine: verify_in(engine, [CASES / name for name in EXPECTED], "--no-adapt") for engine in ENGINES}


@pytest.fixture(scope="module")
def adapted(as_is):
    """A package that adapting leaves the same, byte for byte, is not run again."""
    results = {}
    for engine in ENGINES:
        changed = [CASES / name for name in EXPECTED if adapting_changes(CASES / name, engine)]
        results[engine] = as_is[engine] | verify_in(engine, [*changed, *IMPORT_CASES])
    return results


def assert_as_measured(result, case, measurement):
    wanted = case[measurement]
    assert (result["verdict"], result["install"]) == (wanted["verdict"], wanted["install"]), result["errors"]
    if wanted["verdict"] == "FAIL":
        reasons = [result["refusal"]] if result["refusal"] else [error["message"] for error in result["errors"]]
        assert any(wanted["says"] in reason for reason in reasons), reasons
    if wanted["install"] == "refused":
        return
    volatile = case.get("volatile_keys", [])
    assert {key: value for key, value in result["storage"]["local"].items() if key not in volatile} == wanted["storage"]
    if case["surface"]:
        shown = result["surfaces"][case["surface"]]["text"]
        assert wanted["text"] in shown if "text" in wanted else shown.strip()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", EXPECTED)
def test_untouched_it_does_what_was_measured(as_is, name, engine):
    assert as_is[engine][name]["adaptations"] == []
    assert_as_measured(as_is[engine][name], EXPECTED[name], AS_IS[engine])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", EXPECTED)
def test_adapted_it_passes_with_the_right_result_or_fails_for_the_right_reason(adapted, name, engine):
    assert_as_measured(adapted[engine][name], EXPECTED[name], EXPECTED[name]["adapted"][engine])


@pytest.mark.parametrize("name", [folder.name for folder in IMPORT_CASES])
def test_imported_scripts_give_one_result_in_both_engines(adapted, name):
    chromium, firefox = (adapted[engine][name] for engine in ENGINES)
    assert (chromium["verdict"], firefox["verdict"]) == ("PASS", "PASS")
    assert chromium["storage"]["local"]["done"] == firefox["storage"]["local"]["done"]
