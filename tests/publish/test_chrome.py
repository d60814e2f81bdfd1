import random

import pytest

from tests.publish.author import Author, extension
from tests.publish.fake_chrome import ITEM, error, revision
from tests.publish.loopback import Fault

SUBMITTED = "submittedItemRevisionStatus"


@pytest.fixture
def author(tmp_path, chrome):
    return Author.of(tmp_path / "tally", chrome)


def assert_in_review(author, outcome, uploads=1):
    assert (outcome.state, outcome.link) == ("PENDING_REVIEW", f"https://chromewebstore.google.com/detail/{ITEM}")
    assert author.server.item[SUBMITTED] == revision("PENDING_REVIEW", "1.0")
    assert set(author.server.submitted) == {author.shipment.package.content}
    assert uploads is None or len(author.server.seen("upload")) == uploads


@pytest.mark.parametrize("looks", [0, 3], ids=["processed at once", "processed later"])
def test_a_version_is_uploaded_and_submitted_once(author, chrome, looks):
    chrome.looks, chrome.warnings = looks, [{"reason": "BROAD_HOSTS", "description": "<all_urls> slows a review."}]
    extension(author.folder, files={"noise.bin": random.Random(1).randbytes(200_000)})
    outcome = author.publish()
    assert_in_review(author, outcome)
    assert outcome.warnings == ("BROAD_HOSTS: <all_urls> slows a review.",)
    assert len(chrome.tokens) == 1
    assert not author.publish().uploaded
    assert len(chrome.seen("upload")) == len(chrome.seen("publish")) == 1


def test_an_access_token_is_renewed_when_it_runs_out(author, chrome):
    chrome.token_seconds = 0
    assert_in_review(author, author.publish())
    assert len(chrome.tokens) == len(chrome.requests) / 2


def test_a_revoked_refresh_token(author, chrome):
    author.env["ORCHESTRATOR_CWS_REFRESH_TOKEN"] = "1//revoked-long-ago"
    assert "Token has been expired or revoked." in author.refused("bad-credentials")
    assert len(chrome.requests) == 1


def test_an_unknown_item_points_to_the_dashboard(author, chrome):
    author.env["ORCHESTRATOR_CWS_ITEM_ID"] = "p" * 32
    sentence = author.refused("store-refused")
    assert "Requested entity was not found." in sentence and "cannot create an item" in sentence
    assert not chrome.seen("upload")


def test_a_refused_package_is_quoted_and_not_submitted(author, chrome):
    details = [{"reason": "PKG_INVALID", "description": 'Das Symbol "<img>" fehlt.'}]
    chrome.faults["upload"] = Fault(error(400, "INVALID_ARGUMENT", "The package is invalid.", details=details))
    sentence = author.refused("store-refused")
    assert "The package is invalid." in sentence and 'Das Symbol "<img>" fehlt.' in sentence
    chrome.faults["upload"] = Fault((200, {"uploadState": "FAILED"}), skip=1)
    assert "uploadState: FAILED" in author.refused("validation-failed")
    chrome.looks, chrome.processing_ends = 2, "FAILED"
    assert "FAILED" in author.refused("validation-failed")
    assert not chrome.seen("publish")


def test_a_refused_submission_is_quoted_and_can_be_repeated(author, chrome):
    chrome.faults["publish"] = Fault(error(400, "FAILED_PRECONDITION", "Fill in the Privacy tab."))
    assert "Fill in the Privacy tab." in author.refused("store-refused")
    assert_in_review(author, author.publish(), uploads=2)


def test_an_edit_after_a_refused_submission_replaces_the_draft(author, chrome):
    author.interrupted("publish", acts=False)
    extension(author.folder, "console.log('edited')")
    assert_in_review(author, author.publish(), uploads=2)


def package_from_elsewhere(author, version):
    extension(author.folder, "console.log('theirs')", version=version)
    author.sending().close()
    extension(author.folder)
    return author.shipment.package.content


@pytest.mark.parametrize(("step", "acts"), [("upload", True), ("upload", False), ("publish", False)])
def test_a_draft_from_elsewhere_between_two_runs_is_not_submitted(author, chrome, step, acts):
    theirs = package_from_elsewhere(author, "1.0")
    author.interrupted(step, acts)
    chrome.draft, chrome.item["lastAsyncUploadState"] = theirs, "SUCCEEDED"
    assert_in_review(author, author.publish(), uploads=2)


@pytest.mark.parametrize("answer", [None, (502, b""), (429, b"", {"Retry-After": 0})], ids=["hang-up", "502", "429"])
@pytest.mark.parametrize("step", ["upload", "publish"])
def test_a_draft_from_elsewhere_between_two_tries_is_not_submitted(author, chrome, step, answer):
    theirs = package_from_elsewhere(author, "1.0")

    def replace_draft(_):
        chrome.draft, chrome.item["lastAsyncUploadState"] = theirs, "SUCCEEDED"
        return answer

    chrome.faults[step] = Fault(replace_draft, acts=False)
    assert_in_review(author, author.publish(), uploads=2)


def test_a_draft_that_is_replaced_at_the_last_moment_is_taken_out_of_review(author, chrome):
    theirs = package_from_elsewhere(author, "3.0")

    def replace_draft(_):
        chrome.draft = theirs
        return 200, {"uploadState": "SUCCEEDED"}

    chrome.faults["upload"] = Fault(replace_draft, acts=False)
    assert "version 3.0, not 1.0" in author.refused("draft-replaced")
    assert chrome.item[SUBMITTED]["state"] == "CANCELLED"


def test_a_submission_from_elsewhere_is_not_reported_as_ours(author, chrome):
    author.interrupted("upload")
    chrome.item[SUBMITTED] = revision("PENDING_REVIEW", "1.0")
    author.refused("version-exists")


@pytest.mark.parametrize("trouble", ["hang-up", "502", "ctrl-c"])
@pytest.mark.parametrize(
    ("step", "skip", "acts"),
    [
        ("token", 0, True),
        *(("status", skip, True) for skip in range(5)),
        ("upload", 0, True),
        ("publish", 0, True),
        ("publish", 0, False),
    ],
)
def test_trouble_at_any_step_leaves_one_submission(author, chrome, trouble, step, skip, acts):
    chrome.looks = 2
    if trouble == "ctrl-c":
        author.interrupted(step, acts, skip)
    else:
        chrome.faults[step] = Fault((502, b"Bad Gateway") if trouble == "502" else None, acts, skip=skip)
    assert_in_review(author, author.publish(), uploads=None)
    assert len(chrome.submitted) == 1


def test_an_upload_that_never_began_is_simply_made(author, chrome):
    chrome.token_seconds = 0
    chrome.faults["token"] = Fault(times=3, skip=2)
    assert_in_review(author, author.publish())


def test_the_wait_for_processing_ends_and_the_next_run_goes_on(author, chrome):
    chrome.looks = 10**6
    assert "Run the same command again" in author.refused("store-timeout", wait=0)
    chrome.looks = chrome.looks_left = 0
    assert_in_review(author, author.publish(), uploads=2)


def test_a_version_that_the_store_has_from_other_files_is_refused(author, chrome):
    author.publish()
    extension(author.folder, "console.log('edited')")
    assert "raise the version" in author.refused("version-exists")
    (author.folder / ".orchestrator" / "publish.json").unlink()
    extension(author.folder, version="0.9")
    assert "(PUBLISHED)" in author.refused("version-exists")
    assert len(chrome.seen("upload")) == 1


def test_a_cancelled_version_can_be_sent_anew_and_a_warned_item_says_so(author, chrome):
    author.publish()
    chrome.item |= {SUBMITTED: revision("CANCELLED", "1.0"), "warned": True}
    outcome = author.publish()
    assert_in_review(author, outcome, uploads=2)
    assert "warned for a policy violation" in outcome.warnings[0]


def test_another_version_in_review_stops_it_before_the_upload_unless_that_is_to_be_cancelled(author, chrome):
    chrome.item[SUBMITTED] = revision("PENDING_REVIEW", "0.9.5")
    assert "Version 0.9.5 is in review, so nothing was uploaded" in author.refused("in-review")
    assert not chrome.seen("upload") and not chrome.seen("cancel")
    assert_in_review(author, author.publish(cancel_review=True))


def test_a_throttled_upload_is_sent_whole_after_the_wait(author, chrome):
    chrome.faults["upload"] = Fault((429, b"", {"Retry-After": 0}))
    assert_in_review(author, author.publish(), uploads=2)


def test_an_item_that_takes_only_a_signed_crx_says_so(author, chrome):
    violation = {"reason": "PKG_MUST_UPDATE_AS_CRX", "description": "You must update your item with a crx package."}
    chrome.faults["upload"] = Fault(
        error(400, "INVALID_ARGUMENT", "Invalid.", details=[{"fieldViolations": [violation]}])
    )
    assert "verified CRX uploads, so it takes no zip" in author.refused("needs-crx")
