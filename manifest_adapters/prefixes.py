"""The rule that both browsers share: `chromium:` and `firefox:` key prefixes."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.parse import resolve_prefixes
from manifest_adapters.records import Browser


def apply_prefixes(draft: Draft, browser: Browser) -> Iterator[Change]:
    resolved = resolve_prefixes(draft.manifest, browser)
    if resolved != draft.manifest:
        draft.manifest = resolved
        yield Change(
            f'Applied the keys prefixed "{browser}:" and left out the other browser\'s: no browser reads a prefix.'
        )
