"""Keys that only Chromium reads, dropped with what they did."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.shapes import objects_at, spell

# The reason why Firefox does as well without each key.
_HARMLESS = {
    "background.persistent": "Firefox never keeps a version 3 background alive either",
    "converted_from_user_script": "it is only a note to Chromium",
    "current_locale": "it is only a note to Chromium",
    "differential_fingerprint": "it is only a note from the Chrome Web Store",
    "key": "Firefox takes its id from browser_specific_settings",
    "offline_enabled": "it is only a note to the Chrome Web Store",
    "options_ui.chrome_style": "version 3 gives it no effect",
    "requirements": "it is only a note to the Chrome Web Store",
    "version_name": "Firefox shows the version itself",
    "web_accessible_resources.[].use_dynamic_url": "Firefox's extension URLs are always random",
}
_VALID_IN_VERSION_2 = ("background.persistent", "options_ui.chrome_style")

# What is lost with each key.
_LOSSES = {
    "automation": "Firefox has no chrome.automation",
    "chrome_settings_overrides.startup_pages": "Firefox cannot set the pages that open at start-up",
    "chrome_url_overrides.bookmarks": "Firefox cannot replace its bookmarks page",
    "chrome_url_overrides.history": "Firefox cannot replace its history page",
    "content_capabilities": "Firefox cannot grant sites extra capabilities",
    "cross_origin_embedder_policy": "Firefox cannot isolate extension pages, so they have no SharedArrayBuffer",
    "cross_origin_opener_policy": "Firefox cannot isolate extension pages, so they have no SharedArrayBuffer",
    "event_rules": "Firefox has no declarative event rules, so these never fire",
    "export": "Firefox has no shared modules, so other extensions cannot import this one",
    "externally_connectable": (
        "in Firefox web pages cannot message the extension, and no list limits which extensions can"
    ),
    "file_browser_handlers": "Firefox has no file browser to extend",
    "file_handlers": "Firefox cannot open files with an extension",
    "file_system_provider_capabilities": "Firefox cannot mount an extension's file system",
    "import": "Firefox has no shared modules, so the files under _modules/ are missing",
    "input_components": "Firefox cannot add input methods",
    "mime_types_handler": "Firefox cannot open documents with an extension",
    "nacl_modules": "Firefox cannot run Native Client modules",
    "oauth2": "Firefox has no identity.getAuthToken to use it",
    "storage": "Firefox neither checks storage.managed against a schema nor fills in its defaults",
    "trial_tokens": "Firefox does not take part in Chrome's origin trials",
    "tts_engine": "Firefox cannot add voices",
}


def drop_chrome_keys(draft: Draft) -> Iterator[Change]:
    for selector, reason in _HARMLESS.items():
        if draft.is_v3 or selector not in _VALID_IN_VERSION_2:
            yield from (Change(f"Dropped {key}: {reason}.") for key in _drop(draft, selector))
    for selector, loss in _LOSSES.items():
        yield from (Change(f"Dropped {key}: {loss}.", "reduced") for key in _drop(draft, selector))
    if "update_url" in draft.manifest:
        if "//clients2.google.com/" in str(draft.manifest.pop("update_url")):
            yield Change("Dropped update_url: it names the Chrome Web Store, and Firefox updates from its own.")
        else:
            yield Change("Dropped update_url: Firefox cannot take updates from a server for Chromium.", "reduced")


def _drop(draft: Draft, selector: str) -> Iterator[str]:
    parent, _, key = selector.rpartition(".")
    for path, holder in objects_at(draft.manifest, parent):
        if key in holder:
            del holder[key]
            yield spell((*path, key))
