"""Properties that hold for a manifest of any shape."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from manifest_adapters.adapt import adapt
from manifest_adapters.content_scripts import content_scripts
from manifest_adapters.parse import display_name, parse_manifest
from manifest_adapters.records import FAMILIES
from manifest_adapters.references import references
from manifest_adapters.schema import validate
from manifest_adapters.surfaces import declared_surfaces, declares_background, permissions

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=400, suppress_health_check=[HealthCheck.too_slow]
)

FILES = {"w.js": b"importScripts('a.js', x)", "a.js": b"let a", "_locales/en/messages.json": b"{/**/}"}
PATTERNS = ["<all_urls>", "http://A.test:81/*", "*://*.b.test:*/x", "file://*", "chrome://favicon/", "nonsense"]
# Something for every rule to do. The strategy leaves parts out, prefixes keys and swaps values for junk.
EVERYTHING = {
    "manifest_version": 3,
    "name": "__MSG_name__",
    "default_locale": "en",
    "key": "k",
    "author": {"email": "e"},
    "developer": "d",
    "incognito": "split",
    "update_url": "u",
    "applications": {"gecko": {"id": "a@b", "strict_min_version": "1"}},
    "browser_specific_settings": {"gecko": {"id": "c@d"}},
    "background": {"service_worker": "w.js", "scripts": [], "page": "", "persistent": True},
    "content_security_policy": {"sandbox": "s", "extension_pages": "default-src 'self'"},
    "action": {"default_popup": "", "default_state": "disabled", "default_icon": {"16": "i.png"}},
    "side_panel": {"default_path": "p.html"},
    "omnibox": {"keyword": "? a:b"},
    "chrome_url_overrides": {"history": "h.html"},
    "chrome_settings_overrides": {
        "search_provider": {"name": "s", "search_url": "https://a/", "suggest_url": "http://a/", "favicon_url": "//a"}
    },
    "commands": {"a": {"global": True, "suggested_key": "Option+A"}, "b": {"suggested_key": {"mac": "Ctrl+Tab"}}},
    "permissions": ["userScripts", "offscreen", "storage", *PATTERNS],
    "optional_permissions": ["alarms", "storage", "debugger"],
    "content_scripts": [{"js": ["a.js"], "matches": PATTERNS, "exclude_matches": PATTERNS[1:], "include_globs": []}],
    "web_accessible_resources": [{"resources": ["a"], "extension_ids": ["a" * 32], "use_dynamic_url": True}],
    "declarative_net_request": {"rule_resources": []},
    "theme": {"colors": {"omnibox_text": [1, 2, 3]}, "images": {"theme_frame": {"100": "f.png"}}, "tints": {}},
}
JUNK = [None, True, 0, 2, 1.5, "", "x", "\ud800", "../*", [], [None, [], {}], ["x"], {}, {"": None}]
PREFIXES = [""] * 20 + ["firefox:", "chromium:", "firefox:chromium:", "firefox:firefox:"]


def mangle(value, random):
    if random.random() < 0.1:
        return random.choice(JUNK)
    if isinstance(value, list):
        return [mangle(item, random) for item in value if random.random() < 0.7]
    return mangle_object(value, random) if isinstance(value, dict) else value


def mangle_object(value, random):
    kept = [key for key in value if random.random() < (0.2 if key == "theme" else 0.75)]
    return {random.choice(PREFIXES) + key: mangle(value[key], random) for key in kept}


manifests = st.randoms(use_true_random=True).map(lambda random: mangle_object(EVERYTHING, random))


@seeded
@given(manifests, st.sampled_from(FAMILIES), st.sampled_from(["", "/* c */"]))
def test_adapting_twice_equals_adapting_once(manifest, family, comment):
    source = FILES | {"manifest.json": (comment + json.dumps(manifest)).encode()}
    once = adapt(source, family)
    twice = adapt(source | once.files, family)
    assert (twice.manifest, twice.files, twice.adaptations) == (once.manifest, {}, ())
    assert bool(once.files) == bool(once.adaptations)
    assert adapt(source, family) == once


@seeded
@given(manifests)
def test_every_reader_tolerates_wrong_types(manifest):
    findings = validate(parse_manifest(json.dumps(manifest).encode()), FILES)
    assert all(finding.message.encode().endswith((b".", b"?")) for finding in findings)
    assert all(reference.path and not reference.path.startswith("/") for reference in references(manifest))
    assert all(isinstance(text, str) for text in [*declared_surfaces(manifest).values(), *permissions(manifest)])
    assert isinstance(declares_background(manifest), bool)
    assert isinstance(display_name(manifest, FILES), str | None)
    for script in content_scripts(manifest):
        url = script.example_url()
        assert url is None or script.runs_on(url)
