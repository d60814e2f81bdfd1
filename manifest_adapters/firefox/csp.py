"""Chrome's default content security policy, made explicit."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft

CHROME_DEFAULT = "script-src 'self'; object-src 'self';"


def carry_default_policy(draft: Draft) -> Iterator[Change]:
    policies = draft.manifest.get("content_security_policy", {})
    if draft.is_v3 and not draft.is_theme and isinstance(policies, dict) and "extension_pages" not in policies:
        draft.manifest["content_security_policy"] = {**policies, "extension_pages": CHROME_DEFAULT}
        yield Change(
            "Set content_security_policy.extension_pages to Chrome's default: "
            "Firefox's own default turns every http request into https."
        )
