"""The rule that both browsers share: `chromium:` and `firefox:` key prefixes."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.parse import resolve_prefixes


def apply_prefixes(draft: Draft) -> Iterator[Change]:
    resolved = resolve_prefixes(draft.manifest, draft.family)
    if resolved != draft.manifest:
        draft.manifest = resolved
        yield Change(
            f'Applied the keys prefixed "{draft.family}:" and left out the other browser\'s: no browser reads a prefix.'
        )
