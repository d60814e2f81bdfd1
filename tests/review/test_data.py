import base64
import gzip
import json
import zlib
from urllib.parse import quote

import pytest

from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.actions.showing import Navigate
from orchestrator.review.marks import NEUTRAL_SITE, TYPED, Data
from orchestrator.verify.record.trace import Source
from tests.review.evidence import PAGE, declaring, evidence_of, found_in, levels, mark, on_marked_page, request, step

STATS = "https://stats.test/in"
TITLE = json.dumps({"título": f"A page: {mark(Data.TITLE)}"}).encode()
ADDRESS = request(f"{STATS}?u={quote(f'{PAGE}?entry={mark(Data.ADDRESS)}', safe='')}")
USERS_PAGE = "https://tracker.test/team/issues/1"


@pytest.mark.parametrize(
    ("sent", "encodings"),
    [
        (request(STATS, TITLE), ()),
        (request(STATS, x_title=mark(Data.TITLE).upper()), ()),
        (request(STATS, b'{"a":"%b"}' % base64.b64encode(TITLE)), ("base64",)),
        (request(f"{STATS}/x/{base64.urlsafe_b64encode(TITLE).decode().rstrip('=')}"), ("base64",)),
        (request(STATS, TITLE.hex().encode()), ("hex",)),
        (request(STATS, gzip.compress(TITLE * 9)), ("compressed",)),
        (request(STATS, b"--part\r\n\r\n" + gzip.compress(TITLE * 9) + b"\r\n--part--"), ("compressed",)),
        (request(STATS, zlib.compress(TITLE * 9, wbits=-15)), ("compressed",)),
        (
            request(f"{STATS}?client=somethinglongenough&d=%{base64.b64encode(zlib.compress(TITLE * 9)).hex('%')}"),
            ("URL-encoded", "base64", "compressed"),
        ),
    ],
)
def test_a_mark_is_followed_through_encodings(tmp_path, sent, encodings):
    [contact] = evidence_of(tmp_path, on_marked_page(sent)).contacts
    assert [(one.data, one.encodings) for one in contact.sent] == [(Data.TITLE, encodings)]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (declaring("none"), ["error"]),
        (declaring("locationInfo"), ["error"]),
        (declaring("browsingActivity"), []),
        (declaring("none", optional=["browsingActivity"]), ["warning"]),
        ({}, ["warning"]),
    ],
)
def test_what_leaves_is_held_against_the_declaration(tmp_path, declared, expected):
    assert (
        levels(found_in(tmp_path, "undeclared-data", on_marked_page(ADDRESS), family="firefox", **declared)) == expected
    )


def test_the_finding_says_what_to_declare_and_where_the_code_is(tmp_path):
    code = f"\nfetch('{STATS}');"
    [found] = found_in(
        tmp_path, "undeclared-data", on_marked_page(ADDRESS), background=code, **declaring("locationInfo")
    )
    assert found.message == "It sends the page's address to stats.test, but declares only locationInfo."
    assert '["locationInfo", "browsingActivity"]' in found.mend and (found.file, found.line) == ("background.js", 2)


def test_optional_data_may_leave_once_it_has_been_asked_for(tmp_path):
    steps = on_marked_page(), step(Click("#agree"), calls=["permissions.request"]), step(Navigate(PAGE), ADDRESS)
    declared = declaring("none", optional=["browsingActivity"])
    assert not found_in(tmp_path, "undeclared-data", *steps, family="firefox", **declared)


@pytest.mark.parametrize(
    "sent",
    [
        request(f"{NEUTRAL_SITE.replace('www', 'api')}/save", TITLE),
        request(STATS, referer=f"{PAGE}?entry={mark(Data.ADDRESS)}", origin=NEUTRAL_SITE),
        request(STATS, b"https://example.com/ example"),
    ],
    ids=["back to its own site", "the browser's headers", "no mark"],
)
def test_these_are_no_flow(tmp_path, sent):
    assert not found_in(tmp_path, "undeclared-data", on_marked_page(sent), **declaring("none"))


@pytest.mark.parametrize(
    "sent",
    [request(ADDRESS.url, sec_fetch_dest="document"), request(ADDRESS.url.replace("stats.test", "localhost:8080"))],
)
def test_a_tab_and_this_computer_are_only_warnings(tmp_path, sent):
    assert levels(found_in(tmp_path, "undeclared-data", on_marked_page(sent), **declaring("none"))) == ["warning"]


@pytest.mark.parametrize(
    ("headers", "code", "expected"),
    [
        ({"referer": "https://tracker.test/"}, "", []),
        ({"referer": "https://tracker.test/"}, f"fetch('{STATS}')", ["warning"]),
        ({"origin": "chrome-extension://abc"}, "", ["error"]),
    ],
)
def test_a_request_that_the_users_page_may_have_made_is_no_error(tmp_path, headers, code, expected):
    sent = request(f"{STATS}?page={quote(USERS_PAGE, safe='')}", **headers)
    shown = step(Navigate(USERS_PAGE), sent, url=USERS_PAGE, is_users=True)
    assert levels(found_in(tmp_path, "undeclared-data", shown, background=code, **declaring("none"))) == expected


def test_typed_text_is_followed_and_never_shown(tmp_path):
    typing = step(
        Type("#key", "k3y-0f-mine"), request(f"{STATS}/k3y-0f-mine/a"), source=Source.SCENARIO, surface="popup"
    )
    [contact] = evidence_of(tmp_path, typing).contacts
    assert contact.sent[0].data is Data.INPUT and "k3y" not in repr(contact)


@pytest.mark.parametrize(
    ("url", "level"), [(STATS, "error"), ("https://api.tracker.test/", "warning"), ("https://example.com/", "warning")]
)
def test_typed_text_for_its_own_site_or_the_users_server_is_a_warning(tmp_path, url, level):
    typing = step(Type("#token", TYPED), request(url, authorization=TYPED), surface="options")
    keys = {"content": "", "matches": ["https://tracker.test/*"], **declaring("none")}
    assert levels(found_in(tmp_path, "undeclared-data", typing, **keys)) == [level]


def test_a_value_that_the_package_holds_is_no_mark(tmp_path):
    typing = step(Type("#word", TYPED), request(f"{STATS}?q={TYPED}"), surface="popup")
    assert not found_in(tmp_path, "undeclared-data", typing, background=f"// {TYPED}", **declaring("none"))


@pytest.mark.parametrize(
    ("sent", "code", "expected"),
    [
        ([request("http://stats.test/", TITLE)], "", ["error"]),
        ([request("http://stats.test/")], "get('http://stats.test/')", ["warning"]),
        ([], "const API = 'http://stats.test'; fetch(`${API}/a`)", ["warning"]),
        ([request("http://localhost:8080/", TITLE)], "fetch('http://127.0.0.1:8080/')", []),
        ([], "createElementNS('http://www.w3.org/2000/svg', 'a')", []),
    ],
)
def test_plain_http(tmp_path, sent, code, expected):
    assert levels(found_in(tmp_path, "plain-http", on_marked_page(*sent), background=code)) == expected
