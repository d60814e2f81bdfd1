"""Small extensions whose `expected.json` holds what Chromium and Firefox ESR were measured to do with them."""

import json
import os
import shutil
from contextlib import closing

import pytest

from orchestrator.build.builder import Builder
from tests.support import CASES, ENGINES, ROOT, verify_each

EXPECTED = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(CASES.glob("*/expected.json"))}
NEED_STAND_INS = {
    "declarative-content",
    "import-scripts-after-setup",
    "notification-buttons",
    "offscreen-document",
    "side-panel-unguarded",
    "webrequest-extra-headers",
}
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
    """A package that adapting leaves the same, byte for byte, has had its run."""
    results = {}
    for engine in ENGINES:
        changed = [CASES / name for name in EXPECTED if adapting_changes(CASES / name, engine)]
        results[engine] = as_is[engine] | verify_in(engine, [*changed, *IMPORT_CASES])
    return results


def assert_result(result, wanted, case):
    stored = {
        key: value for key, value in result["storage"]["local"].items() if key not in case.get("volatile_keys", [])
    }
    assert stored == wanted["storage"]
    assert wanted.get("text", "") in result["surfaces"].get(case["surface"], {}).get("text", "")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", EXPECTED)
def test_untouched_it_does_what_was_measured(as_is, name, engine):
    case, result = EXPECTED[name], as_is[engine][name]
    wanted = case["chromium" if engine == "chromium" else "firefox_as_is"]
    assert (result["verdict"], result["install"], result["adaptations"]) == (wanted["verdict"], wanted["install"], [])
    if wanted["says"]:
        assert any(
            wanted["says"] in words
            for words in [result["refusal"] or "", *(row["message"] for row in result["errors"])]
        )
    if wanted["verdict"] == "PASS":
        assert_result(result, wanted, case)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", EXPECTED)
def test_adapted_it_passes_only_with_the_right_result(adapted, name, engine):
    case, result = EXPECTED[name], adapted[engine][name]
    if engine == "chromium":
        can_run = case["chromium"]["verdict"] == "PASS" or name == "scripts-only-background"
    else:
        can_run = case["adaptable"] or case["diverges"] or name in NEED_STAND_INS
    assert result["verdict"] == ("PASS" if can_run else "FAIL"), result["errors"]
    if can_run:
        own_way = (engine == "firefox" and case["diverges"]) or case["chromium"]["verdict"] == "FAIL"
        assert_result(result, case["firefox_naive" if own_way else "chromium"], case)
    else:
        assert result["refusal"] or result["errors"]


@pytest.mark.parametrize("name", [folder.name for folder in IMPORT_CASES])
def test_imported_scripts_give_one_result_in_both_engines(adapted, name):
    chromium, firefox = (adapted[engine][name] for engine in ENGINES)
    assert (chromium["verdict"], firefox["verdict"]) == ("PASS", "PASS")
    assert chromium["storage"]["local"]["done"] == firefox["storage"]["local"]["done"]
