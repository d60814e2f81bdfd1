import json

import pytest

from tests.publish.author import Author, extension
from tests.publish.fake_edge import API_KEY, CLIENT_ID, PRODUCT, failed
from tests.publish.loopback import Fault

STEPS = ("upload", "upload_status", "submit", "submission_status")
MAY_BE_OURS = "may have taken effect"


@pytest.fixture
def author(tmp_path, edge):
    return Author.of(tmp_path / "tally", edge)


def assert_submitted_once(author, outcome):
    assert outcome.state == "Succeeded" and outcome.link.startswith("https://partner.microsoft.com/")
    assert author.server.submitted == [author.shipment.package.content]


@pytest.mark.parametrize("looks", [0, 3])
def test_a_version_is_uploaded_and_submitted_once(author, edge, looks):
    edge.looks = looks
    assert_submitted_once(author, author.publish(notes="Zählt.\nNo login."))
    assert [one.step for one in edge.requests] == [
        step for step in STEPS for _ in range(1 + looks * step.endswith("status"))
    ]
    assert edge.seen("submit")[0].body.decode() == "Zählt.\nNo login."
    edge.requests.clear()
    author.env["ORCHESTRATOR_EDGE_PRODUCT_ID"] = PRODUCT.upper()
    again = author.publish()
    assert (again.uploaded, "earlier run" in again.sentence, edge.requests) == (False, True, [])


def test_the_next_version_waits_for_the_review(author, edge):
    author.publish()
    extension(author.folder, version="1.1")
    sentence = author.refused("in-review")
    assert "InProgressSubmission" in sentence and MAY_BE_OURS not in sentence
    edge.in_review = False
    assert author.publish().uploaded and len(edge.submitted) == 2
    edge.in_review = False
    assert "raise the version" in author.refused("version-exists", upload_again=True)


@pytest.mark.parametrize(
    ("variable", "value", "code", "words"),
    [
        ("API_KEY", "an-expired-key", "bad-credentials", "may have expired"),
        ("CLIENT_ID", "another-client", "bad-credentials", "ORCHESTRATOR_EDGE_CLIENT_ID"),
        ("PRODUCT_ID", PRODUCT.replace("3", "4"), "store-refused", "cannot create a product"),
    ],
)
def test_a_wrong_variable(author, edge, variable, value, code, words):
    author.env[f"ORCHESTRATOR_EDGE_{variable}"] = value
    assert words in author.refused(code)
    assert len(edge.requests) == 1


def test_a_refused_package_is_quoted_and_not_submitted(author, edge):
    edge.draft, edge.upload_ends = b"someone else's", failed("Invalid", errors=['Das Symbol "<img>" fehlt.'])
    assert 'Das Symbol "<img>" fehlt.' in author.refused("validation-failed")
    assert not edge.seen("submit")


@pytest.mark.parametrize(
    ("error_code", "code"),
    [
        ("CreateNotAllowed", "no-item"),
        ("UnpublishInProgress", "store-refused"),
        ("ModuleStateUnPublishable", "validation-failed"),
        ("SubmissionValidationError", "validation-failed"),
        (None, "store-refused"),
    ],
)
def test_a_refused_submission_is_quoted_and_can_be_repeated(author, edge, error_code, code):
    edge.submission_ends = failed(error_code, errors=[{"message": "Invalid module : Listing"}])
    sentence = author.refused(code)
    assert "Invalid module : Listing" in sentence and MAY_BE_OURS not in sentence
    edge.submission_ends = None
    assert_submitted_once(author, author.publish())


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("reply", [None, (500, b""), (429, b"", {"Retry-After": 0})], ids=["silence", "500", "429"])
def test_a_request_that_fails_is_made_again(author, edge, step, reply):
    edge.faults[step] = Fault(reply, times=2)
    assert_submitted_once(author, author.publish())


def test_an_upload_that_timed_out_is_tried_three_times(author, edge):
    edge.faults["upload"] = Fault((408, b""), times=3)
    author.refused("store-unavailable")
    assert [one.step for one in edge.requests] == ["upload"] * 3


@pytest.mark.parametrize("reply", [None, (429, b"", {"Retry-After": 0})], ids=["silence", "429"])
def test_a_draft_from_elsewhere_between_two_tries_is_not_submitted(author, edge, reply):
    def replace_draft(_request):
        edge.draft = b"someone else's"
        return reply

    edge.faults["submit"] = Fault(replace_draft)
    assert_submitted_once(author, author.publish())


def test_a_submission_whose_answer_was_lost_is_neither_claimed_nor_denied(author, edge):
    edge.faults["submit"] = Fault(acts=True)
    assert MAY_BE_OURS in author.refused("in-review")
    assert MAY_BE_OURS in author.refused("in-review")
    assert len(edge.submitted) == 1


@pytest.mark.parametrize("step", STEPS)
def test_a_run_goes_on_after_ctrl_c(author, edge, step):
    author.interrupted(step, acts=False)
    outcome = author.publish()
    assert_submitted_once(author, outcome)
    assert outcome.uploaded == (step != "submission_status")


def test_ctrl_c_while_the_store_takes_the_submission(author, edge):
    author.interrupted("submit")
    assert MAY_BE_OURS in author.refused("in-review")


def test_a_slow_submission_is_asked_about_and_not_made_again(author, edge):
    edge.faults["submission_status"] = Fault((200, {"status": "InProgress"}))
    author.refused("store-timeout", wait=0)
    assert_submitted_once(author, author.publish())
    assert len(edge.seen("upload")) == len(edge.seen("submit")) == 1


@pytest.mark.parametrize("reply", [(404, b""), (200, {"id": "x", "message": "Please contact support"})])
def test_an_operation_with_no_status_is_no_success(author, edge, reply):
    edge.faults["submission_status"] = Fault(reply)
    assert "does not say whether" in author.refused("store-unavailable")
    assert MAY_BE_OURS in author.refused("in-review")


@pytest.mark.parametrize(("status", "code"), [(202, "store-unavailable"), (307, "store-redirect")])
def test_the_key_follows_no_location(author, edge, elsewhere, status, code):
    edge.faults["upload"] = Fault((status, b"", {"Location": f"{elsewhere.url}/1"}), times=3)
    author.refused(code)
    assert not elsewhere.requests and not edge.seen("submit")


def test_credentials_are_neither_shown_nor_stored_nor_shipped(author, edge):
    edge.faults["submission_status"] = Fault((400, {"message": f"{API_KEY} of {CLIENT_ID}"}))
    assert "[hidden] of [hidden]" in author.refused("store-refused")
    record = (author.folder / ".orchestrator" / "publish.json").read_text()
    assert API_KEY not in record and CLIENT_ID not in record
    extension(author.folder, f"console.log('{API_KEY}')")
    assert "ORCHESTRATOR_EDGE_API_KEY" in author.refused("credential-in-package")


def test_another_stores_record_is_kept_in_the_same_format(author):
    earlier = {"package": "abc", "stage": "received", "upload": "u2", "inferred": False}
    record = author.folder / ".orchestrator" / "publish.json"
    record.parent.mkdir(exist_ok=True)
    record.write_text(json.dumps({"format": 1, "attempts": {"store": earlier}}))
    author.publish()
    now = json.loads(record.read_text())
    assert (now["format"], now["attempts"]["store"], len(now["attempts"])) == (1, earlier, 2)


def test_what_microsoft_asks_of_a_ported_extension(author):
    extension(author.folder, description="Monochrome counts.")
    author.publish()
    assert author.shipment.notices == ()
    extension(
        author.folder,
        description="__MSG_about__",
        default_locale="en",
        update_url="https://example.test/updates.xml",
        files={"_locales/en/messages.json": '{"about": {"message": "Counts in Chrome."}}'},
    )
    author.refused("in-review")
    [address, description] = author.shipment.notices
    assert "update_url" in address and "description mentions Chrome" in description
