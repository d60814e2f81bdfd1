"""No credential survives in a recording, and what is left still works."""

import base64
import gzip
import hashlib
import html
import json
import re
import string
from urllib.parse import parse_qs, quote, quote_plus, unquote, unquote_plus, urlsplit

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.harness.network.recordings.har import read_har
from orchestrator.sites.saving import read_export, save
from tests.in_process import run_in_process
from tests.sites.hars import api, entry, write

TOKEN = "q7Lw2ZxR9vKd4TnB8mYc"


def cleaned(folder, *entries, hidden=(), kept=(), **log):
    """The reply, the new file's text, and its exchanges."""
    out = folder / "clean.har"
    reply = save(read_export(write(folder / "export.har", *entries, **log)), out, out.name, hidden=hidden, kept=kept)
    return reply, out.read_text(), [exchange for _, exchange in read_har(out).exchanges()]


def b64(text, encode=base64.b64encode):
    return encode(text.encode()).decode()


def from_b64(text):
    return base64.urlsafe_b64decode(text + "==").decode(errors="replace")


def in_json(text):
    return json.dumps(text)[1:-1]


def from_json(text):
    return json.loads(f'"{text}"')


# Each is a way to write a text, and the way to read it back.
ENCODINGS = {
    "plain": (str, str),
    "url": (lambda text: quote(text, safe=""), unquote),
    "url in lower case": (lambda text: re.sub("%..", lambda one: one[0].lower(), quote(text, safe="")), unquote),
    "url twice": (lambda text: quote(quote(text, safe="")), lambda text: unquote(unquote(text))),
    "url throughout": (lambda text: "".join(f"%{byte:02X}" for byte in text.encode()), unquote),
    "form": (quote_plus, unquote_plus),
    "json": (in_json, from_json),
    "php's json": (lambda text: in_json(text).replace("/", "\\/"), from_json),
    "gson's json": (lambda text: re.sub("[<>&=+']", lambda one: f"\\u{ord(one[0]):04x}", in_json(text)), from_json),
    "json throughout": (lambda text: "".join(f"\\u{ord(one):04x}" for one in text), from_json),
    "json in json": (lambda text: in_json(in_json(text)), lambda text: from_json(from_json(text))),
    "json in a url": (lambda text: quote(in_json(text), safe=""), lambda text: from_json(unquote(text))),
    "html": (html.escape, html.unescape),
    "html by number": (lambda text: re.sub(r"\W", lambda one: f"&#x{ord(one[0]):X};", text), html.unescape),
    "url in html": (lambda text: html.escape(quote(text)), lambda text: unquote(html.unescape(text))),
    "base64": (b64, from_b64),
    "base64url": (lambda text: b64(text, base64.urlsafe_b64encode).rstrip("="), from_b64),
    "base64 in a url": (lambda text: quote(b64(text), safe=""), lambda text: from_b64(unquote(text))),
    "base64 of json": (lambda text: b64(in_json(text)), from_b64),
    "hex": (lambda text: text.encode().hex(), lambda text: bytes.fromhex(text).decode()),
}
# What shows that a value is a credential.
TOKEN_SOURCES = {
    "cookie": lambda value: entry("/a", asked={"Cookie": f"theme=dark; u={value}; lang=en"}),
    "escaped cookie": lambda value: entry("/a", asked={"Cookie": f"sid={quote(value, safe='')}"}),
    "set-cookie": lambda value: entry("/a", headers={"Set-Cookie": f"a=b\nx={value}; Path=/; HttpOnly"}),
    "safari's set-cookie": lambda value: entry(
        "/a", headers={"Set-Cookie": f"a=b; Expires=Tue, 06 Jan 2026 10:00:00 GMT, x={value}; Path=/"}
    ),
    "socket": lambda value: entry(f"wss://shop.test/a?token={quote_plus(value)}", status=101),
    "bearer": lambda value: entry("/a", asked={"Authorization": f"Bearer {value}"}),
    "api key": lambda value: entry("/a", asked={"X-Api-Key": value}),
    "query": lambda value: entry(f"/a?page=2&access_token={quote_plus(value)}"),
    "fragment": lambda value: entry("/a", status=302, headers={"Location": f"/b#id_token={quote_plus(value)}&x=1"}),
    "answer": lambda value: api("/a", {"user": {"refreshToken": value}}),
    "meta": lambda value: entry("/a", f'<meta content="{value}" name="csrf-token">'),
    "input": lambda value: entry("/a", f"<input type=hidden name='authenticity_token' value='{value}'>"),
    "script": lambda value: entry("/a", f"<script>window.config = {{apiKey: '{value}'}}</script>"),
}
PASSWORD_SOURCES = {
    "form": lambda value: entry("/a", method="POST", sent=f"user=ann&user%5Bpassword%5D={quote_plus(value)}"),
    "json": lambda value: entry("/a", method="POST", sent=json.dumps({"name": "ann", "password": value})),
    "basic": lambda value: entry("/a", asked={"Authorization": f"Basic {b64(f'ann:{value}')}"}),
    "multipart": lambda value: entry(
        "/a", method="POST", sent=f'--b\r\nContent-Disposition: form-data; name="passwd"\r\n\r\n{value}\r\n--b--'
    ),
}
# Each puts a text in an entry, and takes it out of the exchange again.
PLACES = {
    "path": (lambda text: entry(f"/b/{text}"), lambda one: one.url.partition("/b/")[2]),
    "query": (lambda text: entry(f"/b?q={text}"), lambda one: one.url.partition("?q=")[2]),
    "request header": (lambda text: entry("/b", asked={"X-Note": text}), lambda one: one.request_headers[0][1]),
    "response header": (lambda text: entry("/b", headers={"X-Note": text}), lambda one: one.headers[0][1]),
    "request body": (lambda text: entry("/b", method="PUT", sent=text), lambda one: one.request_body.decode()),
    "page": (lambda text: entry("/b", text), lambda one: one.read_body().decode()),
    "script": (lambda text: entry("/b", text, kind="text/javascript"), lambda one: one.read_body().decode()),
    "picture": (
        lambda text: entry("/b", b"\xff\x00" + text.encode(), kind="image/png"),
        lambda one: one.read_body()[2:].decode(),
    ),
    "utf-16": (
        lambda text: entry("/b", text.encode("utf-16"), kind="text/plain; charset=utf-16"),
        lambda one: one.read_body().decode("utf-16"),
    ),
    "gzip": (
        lambda text: entry("/b", gzip.compress(text.encode()), headers={"Content-Encoding": "gzip"}),
        lambda one: one.read_body().decode(),
    ),
}


@st.composite
def planted(draw):
    chance = draw(st.randoms(use_true_random=True))
    is_password = draw(st.booleans())
    signs = "!\"#$&'()*+,/:;<=>?@[\\]^ éß€" if is_password else draw(st.sampled_from(["", "-_", "+/=", ".:|~"]))
    letters = draw(st.sampled_from([string.ascii_letters + string.digits, "0123456789abcdef"]))
    middle = chance.choices(letters * 2 + signs * (len(letters) // 16), k=draw(st.integers(10, 60)))
    secret = f"{chance.choice(letters)}e{chance.randrange(10)}f{''.join(middle)}{chance.choice(letters)}"
    sources = PASSWORD_SOURCES if is_password else TOKEN_SOURCES
    return secret, is_password, sources[draw(st.sampled_from(sorted(sources)))](secret)


@seed(26)
@settings(max_examples=300, deadline=None, database=None)
@given(planted(), st.sampled_from(sorted(PLACES)), st.sampled_from(sorted(ENCODINGS)), st.integers(0, 2), st.booleans())
def test_a_secret_planted_anywhere_in_any_usual_encoding_is_gone(
    tmp_path_factory, made, place, encoding, pad, is_first
):
    secret, _, source = made
    encoding = "plain" if place == "utf-16" else encoding
    (encode, decode), (put, take) = ENCODINGS[encoding], PLACES[place]
    before = f"{'z' * pad}before."
    written = encode(f"{before}{secret}.after")
    if place in ("path", "query") and re.search(r"[#\s]", written):
        written, decode = quote(written), lambda text, decode=decode: decode(unquote(text))
    entries = [put(written), source] if is_first else [source, put(written)]
    reply, text, exchanges = cleaned(tmp_path_factory.getbasetemp(), *entries)
    left = decode(take(exchanges[not is_first]))
    assert left.startswith(before) and left.endswith(".after")
    pieces = [secret[at : at + 8] for at in range(len(secret) - 7)]
    readable = [left, text, unquote_plus(text), reply.text, *map(from_b64, re.findall(r"Basic (\w{4}+)", text))]
    assert [piece for piece in pieces if any(piece in one for one in readable)] == []


def test_a_token_that_the_page_sends_back_still_finds_its_answer(tmp_path):
    token = f"{TOKEN}/b+c=="
    _, text, (login, items) = cleaned(
        tmp_path, api("/login", {"token": token}), api(f"/u/{TOKEN}/items?t={quote(token, safe='')}", [])
    )
    placeholder = json.loads(login.read_body())["token"]
    assert TOKEN not in text and len(placeholder) == len(token)
    assert parse_qs(urlsplit(items.url).query) == {"t": [placeholder]}
    assert urlsplit(items.url).path == f"/u/{placeholder.partition('/')[0]}/items"


def test_a_json_web_token_loses_its_signature_and_can_still_be_read(tmp_path):
    claims = {"name": "Ann", "exp": 1767607200, "sid": TOKEN[::-1]}
    head, payload = (b64(json.dumps(one), base64.urlsafe_b64encode).rstrip("=") for one in ({"alg": "HS256"}, claims))
    token = f"{head}.{payload}.{TOKEN}"
    stored = {"format": 1, "localStorage": {"https://shop.test": {"user": token, "theme": "dark"}}}
    _, text, (login, _) = cleaned(
        tmp_path, entry("/login", token, kind="text/plain"), entry("/", asked={"X-A": token}), _orchestrator=stored
    )
    left = login.read_body().decode()
    read = json.loads(from_b64(left.split(".")[1]))
    assert TOKEN not in text and payload not in text and read["sid"] != claims["sid"]
    assert read["name"] == "Ann" and read["exp"] > 4e9
    assert read_har(tmp_path / "clean.har").local_storage == {"https://shop.test": {"user": left, "theme": "dark"}}


def test_code_settings_and_translations_are_left_alone(tmp_path):
    script = (
        'if(e.token==="identifier"){token=e.getToken2024();x={password:"current-password",key:"a1b2c3d4e5f6a7b8c9"}}'
    )
    words = {"password": "Passwort", "token": "auth.token.expired", "author": "ann1234567890", "session": "morning"}
    page = '<input type="password" name="password"><body class="dark">Europe/Berlin standard'
    cookies = "theme=dark; tz=Europe%2FBerlin; logged_in=yes"
    _, _, exchanges = cleaned(
        tmp_path,
        entry("/", page, asked={"Cookie": f"{cookies}; view=standard"}),
        entry("/app.js", script, kind="text/javascript"),
        api("/de.json?key=PROJ-1234&code=DE", words),
        entry("/login", method="POST", sent="user=ann&password=password"),
    )
    assert [one.read_body().decode() for one in exchanges[:3]] == [page, script, json.dumps(words)]
    assert exchanges[0].request_headers == (("cookie", f"{cookies}; view=redacted"),)
    assert exchanges[2].url.endswith("?key=PROJ-1234&code=DE")
    assert exchanges[3].request_body == b"user=ann&password=redacted"


@pytest.mark.parametrize(
    "holder",
    [
        entry("/a", asked={"Cookie": "sid=k9x"}),
        entry("/a", asked={"Authorization": "Bearer k9x"}),
        entry("/a?token=k9x"),
        entry("https://ann:k9x@shop.test/a"),
        entry("/a", method="POST", sent='{"login": {"pwd": "k9x"}}'),
        entry("/a", method="POST", sent="<login><password>k9x</password></login>"),
        entry("/a", method="POST", sent="kennwort=k9x"),
        entry("/v3/signin/data", method="POST", sent='["ann", "k9x"]'),
        entry("/a", _initiator={"url": "k9x"}, _webSocketMessages=[{"data": "k9x"}]),
    ],
)
def test_a_short_one_is_replaced_where_it_stands(tmp_path, holder):
    assert "k9x" not in cleaned(tmp_path, entry("/", "<input name=kennwort type=password>"), holder)[1]


def test_cookies_and_fields_that_an_export_lists_apart_are_found(tmp_path):
    login = entry("/login", method="POST")
    login["request"] |= {"cookies": [{"name": "a", "value": TOKEN}]}
    login["request"] |= {"postData": {"params": [{"name": "password", "value": "tr0ub4dor"}]}}
    text = cleaned(tmp_path, login, entry("/", f"{TOKEN} tr0ub4dor"), pages=[{"title": f"https://shop.test/#{TOKEN}"}])[
        1
    ]
    assert TOKEN not in text and "tr0ub4dor" not in text


def test_a_cookie_that_holds_json_still_parses(tmp_path):
    cookie = quote(json.dumps({"mode": "auto", "wide": True, "id": TOKEN}))
    _, text, (page,) = cleaned(tmp_path, entry("/", TOKEN, asked={"Cookie": f"prefs={cookie}"}))
    left = json.loads(unquote(page.request_headers[0][1].removeprefix("prefs=")))
    assert TOKEN not in text and left == {"mode": "auto", "wide": True, "id": page.read_body().decode()}


def test_a_key_is_known_by_its_form_and_its_scripts_hash_is_renewed(tmp_path):
    key = "ghp_" + (TOKEN * 2)[:36]
    script = f"start('{key}')"

    def tag(body):
        return f'<script src="/a.js" integrity="sha384-{base64.b64encode(hashlib.sha384(body).digest()).decode()}">'

    _, text, (page, code) = cleaned(
        tmp_path, entry("/", tag(script.encode())), entry("/a.js", script, kind="text/javascript")
    )
    assert TOKEN not in text and page.read_body().decode() == tag(code.read_body())


def test_import_says_what_it_replaced_and_what_is_left(tmp_path):
    page = entry("/", f"Ann Smith, ann@mail.test, {TOKEN}", asked={"Cookie": f"sid={TOKEN}; build=a1b2c3d4e5"})
    write(tmp_path / "export.har", page)
    words = "site", "import", "export.har", "--out", "e2e/shop.har", "--hide", "Ann Smith", "--keep", "build"
    ran = run_in_process("-C", tmp_path, *words)
    text = (tmp_path / "e2e" / "shop.har").read_text()
    assert ran.code == 0 and "export.har still holds its credentials" in ran.err
    assert "the cookie sid" in ran.out and "pages' text" in ran.out and "1 e-mail address." in ran.out
    assert "Smith" not in text and TOKEN not in text + ran.out and "build=a1b2c3d4e5" in text


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["site"], "site record URL"),
        (["site", "import", "export.har", "--out", "manifest.json"], "ends in .har"),
        (["site", "import", "export.har", "--out", "export.har/a.har"], "not a folder"),
        (["site", "import", "gone.har", "--out", "a.har"], "gone.har, which is not a file"),
        (["site", "import", "export.har", "--out", "a.har", "--hide", "a"], "at least 4"),
        (["site", "record", "shop.test"], "whole address"),
    ],
)
def test_bad_arguments_are_refused_and_write_nothing(tmp_path, words, said):
    write(tmp_path / "export.har", entry("/"))
    ran = run_in_process("-C", tmp_path, *words)
    assert ran.code == 2 and said in ran.out + ran.err
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["export.har"]
