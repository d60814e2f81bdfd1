"""Keys that both browsers know, with a value that Firefox refuses or reads differently."""

import re
from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.paths import is_remote
from manifest_adapters.shapes import as_list, as_object, objects_at, spell
from manifest_adapters.wording import listing

# Chromium takes an empty value here as none. Firefox refuses it, or opens the extension's folder as a page.
_EMPTY_MEANS_ABSENT = (
    "action.default_popup",
    "browser_action.default_popup",
    "page_action.default_popup",
    "content_scripts.[].exclude_matches",
    "content_scripts.[].include_globs",
    "options_page",
)
_CHROME_ID = re.compile(r"[a-p]{32}", re.IGNORECASE)
_ACCEPTED_SEARCH_URL = re.compile(r"https://|http://(localhost|127\.0\.0\.1|\[::1\])(:\d*)?(/|$)|__MSG_")


def drop_empty_values(draft: Draft) -> Iterator[Change]:
    for selector in _EMPTY_MEANS_ABSENT:
        parent, _, key = selector.rpartition(".")
        for path, holder in objects_at(draft.manifest, parent):
            if holder.get(key) in ("", []):
                del holder[key]
                yield Change(f"Dropped the empty {spell((*path, key))}: Firefox does not take it to mean none.")
    rule_sets = draft.manifest.get("declarative_net_request")
    if isinstance(rule_sets, dict) and not rule_sets.get("rule_resources"):
        del draft.manifest["declarative_net_request"]
        yield Change("Dropped declarative_net_request: it lists no rule files, and Firefox requires one.")


def fit_credits(draft: Draft) -> Iterator[Change]:
    author = draft.manifest.get("author")
    if isinstance(author, dict):
        names = [text for text in (author.get("name"), author.get("email")) if isinstance(text, str)]
        draft.manifest["author"] = ", ".join(names)
        yield Change("author became a string: Firefox takes no object there.")
    if isinstance(developer := draft.manifest.get("developer"), str):
        draft.manifest["developer"] = {"name": developer}
        yield Change("developer became an object with a name: Firefox refuses a string there.")


def forbid_split_incognito(draft: Draft) -> Iterator[Change]:
    if draft.manifest.get("incognito") == "split":
        # "spanning" would mix private and ordinary data, which the author asked to keep apart.
        draft.manifest["incognito"] = "not_allowed"
        yield Change(
            'incognito "split" became "not_allowed": Firefox cannot run a second copy, '
            "so the extension does not run in private windows.",
            "reduced",
        )


def fit_web_accessible_resources(draft: Draft) -> Iterator[Change]:
    for path, entry in objects_at(draft.manifest, "web_accessible_resources.[]"):
        identifiers = as_list(entry.get("extension_ids"))
        if chrome_ids := [each for each in identifiers if isinstance(each, str) and _CHROME_ID.fullmatch(each)]:
            entry["extension_ids"] = [each for each in identifiers if each not in chrome_ids]
            yield Change(
                f"Dropped {listing(chrome_ids)} from {spell(path)}.extension_ids: Firefox refuses Chrome's ids, "
                "so those extensions cannot load the resources.",
                "reduced",
            )
        if entry.get("use_dynamic_url") is True and not entry.keys() & {"matches", "extension_ids"}:
            entry["matches"] = []
            yield Change(
                f"Gave {spell(path)} an empty matches list: Firefox has no dynamic URLs, "
                "so no site can load these resources.",
                "reduced",
            )


def fit_omnibox_keyword(draft: Draft) -> Iterator[Change]:
    omnibox = as_object(draft.manifest.get("omnibox"))
    keyword = omnibox.get("keyword")
    if isinstance(keyword, str) and (fitted := re.sub(r"^\?|[\s:]+", "-", keyword)) != keyword:
        omnibox["keyword"] = fitted
        yield Change(
            f'omnibox.keyword "{keyword}" became "{fitted}", which users must type instead: '
            "Firefox refuses spaces, colons and a leading question mark.",
            "reduced",
        )


def fit_search_provider(draft: Draft) -> Iterator[Change]:
    overrides = as_object(draft.manifest.get("chrome_settings_overrides"))
    provider = as_object(overrides.get("search_provider"))
    if provider and not ("name" in provider and _ACCEPTED_SEARCH_URL.match(str(provider.get("search_url")))):
        del overrides["search_provider"]
        yield Change(
            "Dropped chrome_settings_overrides.search_provider: Firefox needs a name and an https search_url, "
            "so the search engine is not added.",
            "reduced",
        )
        return
    if provider.get("suggest_url") and not _ACCEPTED_SEARCH_URL.match(str(provider["suggest_url"])):
        del provider["suggest_url"]
        yield Change("Dropped the search provider's suggest_url: Firefox takes suggestions only by https.", "reduced")
    if draft.is_v3 and is_remote(str(provider.get("favicon_url"))):
        del provider["favicon_url"]
        yield Change("Dropped the search provider's favicon_url: Firefox shows only a packaged icon.", "reduced")
