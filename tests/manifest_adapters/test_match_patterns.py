import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manifest_adapters.content_scripts import ContentScript, content_scripts
from manifest_adapters.globs import glob_matches, shortest_common_text
from manifest_adapters.match_patterns import InvalidPattern, parse_pattern

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
patterns = st.builds(
    "{}://{}{}/{}".format,
    st.sampled_from(["*", "http", "https"]),
    st.sampled_from(["*", "example.com", "*.example.org", "LOCALHOST", "127.0.0.1", "[::1]", "bücher.example"]),
    st.sampled_from(["", ":*", ":80", ":443", ":3000"]),
    st.text("ab/*?=", max_size=6),
)


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("<all_urls>", "file:///a", True),
        ("<all_urls>", "about:blank", False),
        ("*://*/*", "ftp://example.com/", False),
        ("*://*.example.com/*", "http://example.com", True),
        ("*://*.example.com/*", "https://a.b.EXAMPLE.com:8443/x", True),
        ("*://*.example.com/*", "https://notexample.com/", False),
        ("*://example.com/*", "https://example.com@example.org/", False),
        ("https://example.com:443/*", "https://example.com/", True),
        ("http://localhost:3000/*", "http://localhost/", False),
        ("https://example.com/a", "https://example.com/a#b", True),
        ("https://example.com/a", "https://example.com/a?b", False),
        ("https://example.com/a/*", "https://example.com/a", True),
        ("https://example.com/a?[b]", "https://example.com/a?[b]", True),
        ("https://example.com/a?b", "https://example.com/axb", False),
        ("file://*", "file:///home/a", True),
        ("*://*/*", "http://[broken/", False),
    ],
)
def test_matching(pattern, url, matches):
    assert parse_pattern(pattern).matches(url) is matches


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("example.com", "scheme"),
        ("https://a", "path"),
        ("https://a.*/", "alone"),
        ("https:///", "host"),
        ("*://a:70000/", "port"),
    ],
)
def test_an_invalid_pattern_says_why(pattern, cause):
    with pytest.raises(InvalidPattern, match=cause):
        parse_pattern(pattern)


@pytest.mark.timeout(10)
def test_many_stars_do_not_hang():
    assert not parse_pattern("*://*/" + "*a" * 40 + "b").matches("https://example.com/" + "a" * 200)


@pytest.mark.parametrize(
    ("entry", "url"),
    [
        ({"matches": ["<all_urls>"]}, "https://example.com/"),
        ({"matches": ["https://a.test/*", "http://example.com/*"]}, "http://example.com/"),
        ({"matches": ["*://*.a.test/watch?v=*"]}, "https://a.test/watch?v="),
        ({"matches": ["https://a.test/*/issues/*"]}, "https://a.test/page/issues/"),
        ({"matches": ["http://localhost:3000/*"]}, "http://localhost:3000/"),
        ({"matches": ["*://*/*"], "exclude_matches": ["*://*.example.com/*"]}, "https://example.org/"),
        ({"matches": ["https://a.test/*"], "exclude_matches": ["https://a.test/"]}, "https://a.test/page"),
        ({"matches": ["*://*/*"], "exclude_globs": ["https:*"]}, "http://example.com/"),
        ({"matches": ["*://*/*"], "include_globs": ["*://*.a.test/???s/*"]}, "https://www.a.test/aaas/"),
        ({"matches": ["*://*/*"], "include_globs": ["*.pdf"]}, "https://example.com/.pdf"),
        ({"matches": ["http://localhost/*"], "include_globs": ["http://localhost:5173/*"]}, "http://localhost:5173/"),
        ({"matches": ["file:///*", "nonsense"]}, None),
        ({"matches": ["https://a.test/*"], "exclude_globs": ["*"]}, None),
    ],
)
def test_example_url(entry, url):
    (script,) = content_scripts({"content_scripts": [entry]})
    assert script.example_url() == url


def test_content_scripts_normalise_their_files():
    entry = {"matches": ["<all_urls>"], "js": ["./a.js", 1], "css": ["/b.css"], "world": "MAIN"}
    assert content_scripts({"content_scripts": [entry, None]}) == [
        ContentScript(js=("a.js",), css=("b.css",), world="MAIN", matches=("<all_urls>",))
    ]


@seeded
@given(patterns)
def test_every_web_pattern_has_an_example_that_it_matches(pattern):
    url = ContentScript(matches=(pattern,)).example_url()
    assert url is not None
    assert parse_pattern(pattern).matches(url)


@seeded
@given(patterns, patterns)
def test_an_example_is_never_an_excluded_page(pattern, excluded):
    url = ContentScript(matches=(pattern,), exclude_matches=(excluded,)).example_url()
    assert url is None or (parse_pattern(pattern).matches(url) and not parse_pattern(excluded).matches(url))


@seeded
@given(st.text("ab", max_size=6), st.data())
def test_two_globs_of_one_text_have_a_common_text_no_longer_than_it(text, data):
    def blur(wildcards):
        return "".join(data.draw(st.sampled_from([character, *wildcards])) for character in text)

    pattern, glob = blur("*"), blur("*?")
    common = shortest_common_text(pattern, glob)
    assert glob_matches(pattern, common) and glob_matches(glob, common)
    assert len(common) <= len(text)


hosts = st.lists(st.sampled_from(["a", "ba"]), min_size=1, max_size=3).map(".".join)


@seeded
@given(st.sampled_from(["*", "http", "https"]), st.booleans(), hosts, st.text("a.*", max_size=3), st.data())
def test_a_pattern_matches_what_its_regular_expression_does(scheme, subdomains, host, path, data):
    pattern = f"{scheme}://{'*.' * subdomains}{host}/x{path}"
    expression = (
        scheme.replace("*", "https?")
        + "://"
        + r"([a-z]+\.)*" * subdomains
        + re.escape(f"{host}/x{path}").replace(r"\*", ".*")
    )
    before = data.draw(st.sampled_from(["http://", "https://", "https://b", "https://b.", "ftp://"]))
    url = (
        before
        + data.draw(st.just(host) | hosts)
        + "/x"
        + data.draw(st.just(path.replace("*", "")) | st.text("a.", max_size=3))
    )
    assert parse_pattern(pattern).matches(url) == bool(re.fullmatch(expression, url))
