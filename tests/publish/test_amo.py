import json
import secrets
import shutil

import pytest

from orchestrator.publish import amo as amo_module
from orchestrator.publish.journal import Attempt, Journal
from tests.publish.author import GECKO, GUID, LISTING, Author, bundled, extension
from tests.publish.fake_amo import KEY, SECRET, unzipped
from tests.publish.loopback import Fault

STEPS = ["addon", "upload", "upload_detail", "submit", "attach", "version", "download"]


@pytest.fixture
def author(tmp_path, amo):
    return Author.of(tmp_path / "tally", amo)


@pytest.fixture
def with_source(tmp_path, amo):
    author = Author.of(tmp_path / "tally", amo)
    shutil.rmtree(author.folder)
    author.path = bundled(author.folder)
    return author


def assert_signed(author, outcome, uploads=1):
    [version] = author.server.versions.values()
    assert len(author.server.uploads) == uploads
    assert version.upload.content == author.shipment.package.content
    assert version.source == author.shipment.source.content
    assert (author.folder / outcome.signed).read_bytes() == version.content
    assert "META-INF/mozilla.rsa" in unzipped(version.content)


def test_a_first_listed_version_then_an_update_that_needs_no_metadata(author, amo):
    outcome = author.publish()
    assert (outcome.state, outcome.link, outcome.signed) == ("unreviewed", f"{amo.url}/firefox/addon/the-slug/", None)
    assert amo.versions["1.0"].upload.content == author.shipment.package.content
    assert amo.listing == {"guid": GUID, "summary": LISTING["summary"], "categories": LISTING["categories"]}
    extension(author.folder, version="2")
    assert author.publish(metadata={}).uploaded
    assert [(one.license, one.source) for one in amo.versions.values()] == [("MIT", None)] * 2
    assert not author.publish(metadata={}).uploaded
    assert len(amo.nonces) == len(amo.requests)


def test_an_unlisted_version_comes_back_signed_with_its_source_attached(with_source, amo):
    (with_source.folder / ".env").write_text("TOKEN=1")
    outcome = with_source.publish(channel="unlisted", metadata={})
    assert_signed(with_source, outcome)
    assert outcome.signed == ".out/tally-1.0-firefox-signed.xpi"
    assert {*unzipped(amo.versions["1.0"].source)} == {"package.json", "background.ts"}


def test_source_outside_the_workspace_is_not_sent(with_source, amo):
    with_source.folder = with_source.path
    with_source.publish()
    assert amo.versions["1.0"].source is None
    assert "outside the workspace" in with_source.shipment.notices[0]


def test_a_first_listing_needs_the_authors_metadata_before_any_upload(author, amo):
    assert "needs summary, categories, version.license" in author.refused("no-metadata", metadata={})
    extension(author.folder, description="Counts")
    assert "needs categories, version.license" in author.refused("no-metadata", metadata={})
    assert not amo.uploads
    author.publish(channel="unlisted", metadata={})
    extension(author.folder, version="1.1")
    assert "needs categories, version.license" in author.refused("no-metadata", metadata={})


def test_refused_metadata_is_quoted_and_mending_it_uploads_nothing(author, amo):
    sentence = author.refused("store-refused", metadata={**LISTING, "version": {"license": "Mine"}})
    assert "version.license: License with slug=Mine does not exist." in sentence
    assert not author.publish().uploaded
    assert (len(amo.uploads), list(amo.versions)) == (1, ["1.0"])


def test_validation_is_quoted_word_for_word(author, amo):
    amo.messages = [
        {"type": "error", "message": '"/name" <b>is</b> too long', "description": ["Kürzen.", "See &amp; fix"], "file": "manifest.json", "line": 3},
        {"type": "warning", "message": "Unsafe assignment to innerHTML", "description": "Sanitize it.", "file": "a.js", "line": None},
    ]  # fmt: skip
    for _ in range(2):
        sentence = author.refused("validation-failed")
        assert '  manifest.json:3: "/name" <b>is</b> too long\n  Kürzen.\n  See &amp; fix\n' in sentence
    assert (len(amo.uploads), amo.versions) == (1, {})
    del amo.messages[0]
    extension(author.folder, "console.log('mended')")
    assert author.publish().warnings == ("a.js: Unsafe assignment to innerHTML\nSanitize it.",)
    assert b"mended" in unzipped(amo.versions["1.0"].upload.content)["background.js"]


@pytest.mark.parametrize("acts", [True, False], ids=["after it acted", "before it acted"])
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("trouble", ["hang-up", "502", "ctrl-c"])
def test_trouble_at_any_step_leaves_one_version(with_source, amo, trouble, step, acts):
    if trouble == "ctrl-c":
        with_source.interrupted(step, acts, channel="unlisted")
    else:
        amo.faults[step] = Fault((502, b"Bad Gateway") if trouble == "502" else None, acts)
    assert_signed(with_source, with_source.publish(channel="unlisted"), uploads=1 + (step == "upload" and acts))
    for write in ("submit", "attach"):
        assert len(amo.seen(write)) == 1 + (write == step and not acts)


@pytest.mark.parametrize("was_taken_for_ours", [False, True])
def test_an_upload_from_elsewhere_is_never_submitted(author, amo, was_taken_for_ours):
    author.sending().close()
    theirs = author.shipment.package.content
    extension(author.folder, "console.log('ours')")
    author.interrupted("upload", acts=False)
    upload = amo.add_upload(theirs, "listed")
    if was_taken_for_ours:
        attempt = Attempt(f"{author.shipment.package.sha256} listed", "received", upload, inferred=True)
        Journal(author.folder, f"{amo.url} {GUID}").note(attempt)
    assert author.publish().uploaded
    assert amo.versions["1.0"].upload.content == author.shipment.package.content != theirs


def test_a_fresh_checkout_goes_on_only_with_the_same_files(with_source, amo):
    amo.faults["attach"] = Fault((400, {"source": ["Try later."]}))
    with_source.refused("store-refused", channel="unlisted")
    (with_source.folder / ".orchestrator" / "publish.json").unlink()
    assert_signed(with_source, with_source.publish(channel="unlisted"))
    assert "in the unlisted channel" in with_source.refused("version-exists")
    extension(with_source.path, "console.log('edited')")
    assert "raise the version" in with_source.refused("version-exists", channel="unlisted")
    assert len(amo.uploads) == 1


def test_an_upload_that_the_store_has_dropped_is_sent_anew(author, amo):
    author.interrupted("submit", acts=False)
    amo.uploads.clear()
    assert author.publish().uploaded


def test_each_wait_ends_and_the_next_run_goes_on(with_source, amo):
    amo.looks = 10**6
    assert "validating the package after 0 s. Run the same" in with_source.refused(
        "store-timeout", channel="unlisted", wait=0
    )
    next(iter(amo.uploads.values())).looks_left = 0
    assert "signing the add-on after 0.02 s" in with_source.refused("store-timeout", channel="unlisted", wait=0.02)
    amo.versions["1.0"].looks_left = 0
    assert_signed(with_source, with_source.publish(channel="unlisted"))


def test_a_rejected_version_is_no_success(author, amo):
    amo.decision = "disabled"
    assert "/versions/700" in author.refused("version-rejected", channel="unlisted")


def test_a_wrong_secret(author, amo):
    author.env["ORCHESTRATOR_AMO_SECRET"] = "short"
    sentence = author.refused("bad-credentials")
    assert "detail: Error decoding signature." in sentence and "ORCHESTRATOR_AMO_SECRET" in sentence
    assert len(amo.requests) == 1


def test_credentials_as_a_windows_file_gives_them(author):
    author.env |= {"ORCHESTRATOR_AMO_KEY": f"\ufeff{KEY}\r", "ORCHESTRATOR_AMO_SECRET": f" {SECRET}\r\n"}
    assert author.publish().uploaded


def test_a_signed_file_on_another_host_is_fetched_without_credentials(author, amo, elsewhere):
    amo.faults["download"] = Fault((302, b"", {"Location": f"{elsewhere.url}/cdn/addon.xpi"}))
    assert "hash" in author.refused("download-failed", channel="unlisted")
    assert not (author.folder / ".out").exists()
    amo.files_at, elsewhere.content = elsewhere.url, amo.versions["1.0"].content
    assert (author.folder / author.publish(channel="unlisted").signed).read_bytes() == elsewhere.content
    assert [request.headers["Authorization"] for request in elsewhere.requests] == [None, None]


def test_redirects_in_a_circle_end(author, amo):
    amo.faults["download"] = Fault((302, b"", {"Location": "addon.xpi"}), times=99)
    assert "5 redirects" in author.refused("download-failed", channel="unlisted")


@pytest.mark.parametrize(
    ("gecko", "code"),
    [
        ({"data_collection_permissions": GECKO["data_collection_permissions"]}, "no-gecko-id"),
        ({"id": GUID}, "no-data-collection"),
        ({"id": GUID, "data_collection_permissions": {"required": []}}, "no-data-collection"),
    ],
)
def test_the_id_and_the_data_collection_must_be_the_authors_own(author, amo, gecko, code):
    extension(author.folder, gecko=gecko)
    author.refused(code)
    assert not amo.seen("upload")


def test_neither_a_theme_nor_an_older_add_on_needs_to_declare_its_data(author, amo):
    extension(author.folder, gecko={"id": GUID}, manifest={"theme": {}})
    assert author.publish().uploaded
    extension(author.folder, gecko={"id": GUID}, version="1.1")
    assert author.publish().uploaded


def test_a_throttle_between_the_version_and_its_source_is_waited_out(with_source, amo):
    amo.faults["attach"] = Fault((429, {"detail": "Request was throttled."}, {"Retry-After": 0}))
    assert_signed(with_source, with_source.publish(channel="unlisted"))


@pytest.mark.parametrize("key", ["firefox:browser_specific_settings", "applications"])
def test_the_id_is_found_wherever_the_adapter_finds_it(author, amo, key):
    manifest = {"manifest_version": 3, "name": "Tally", "version": "1.0", key: {"gecko": {**GECKO, "id": "a@b.test"}}}
    (author.folder / "manifest.json").write_text(json.dumps(manifest))
    author.publish()
    assert amo.listing["guid"] == "a@b.test"


def test_the_size_limit_covers_the_package_and_the_source(with_source, amo, monkeypatch):
    # The package is checked first, so the source must be the larger one.
    (with_source.folder / "notes.txt").write_text(secrets.token_hex(20_000))
    with_source.sending().close()
    for parcel in (with_source.shipment.package, with_source.shipment.source):
        monkeypatch.setattr(amo_module, "LARGEST_UPLOAD", len(parcel.content) - 1)
        assert parcel.name in with_source.refused("limit-exceeded")
    assert not amo.requests


def test_a_file_that_holds_the_secret_is_not_uploaded(with_source, amo):
    (with_source.folder / "release.sh").write_text(f"export ORCHESTRATOR_AMO_SECRET={SECRET}\n")
    sentence = with_source.refused("credential-in-package")
    assert sentence.startswith("release.sh holds") and SECRET not in sentence
    assert not amo.requests
