"""The content security policy, with what Chromium assumes made explicit."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.shapes import as_object

CHROME_DEFAULT = "script-src 'self'; object-src 'self';"


def carry_default_policy(draft: Draft) -> Iterator[Change]:
    policies = draft.manifest.get("content_security_policy", {})
    is_for_chrome = draft.is_v3 and not (draft.is_theme or draft.is_written_for_firefox)
    if is_for_chrome and isinstance(policies, dict) and "extension_pages" not in policies:
        draft.manifest["content_security_policy"] = {**policies, "extension_pages": CHROME_DEFAULT}
        yield Change(
            "Set content_security_policy.extension_pages to Chrome's default: "
            "Firefox's own default turns every http request into https."
        )


def spell_out_script_sources(draft: Draft) -> Iterator[Change]:
    policies = as_object(draft.manifest.get("content_security_policy"))
    policy = policies.get("extension_pages")
    if not isinstance(policy, str):
        return
    directives = _directives(policy)
    if "script-src" not in directives and "default-src" in directives:
        policies["extension_pages"] = f"{' '.join(['script-src', *directives['default-src']])}; {policy}"
        yield Change(
            "Repeated the policy's default-src as script-src: without one, Firefox may discard the whole policy."
        )


def allow_own_files(draft: Draft, directives: tuple[str, ...], reason: str) -> Iterator[Change]:
    """`directives` is the one that is wanted, then those that it falls back on."""
    policies = as_object(draft.manifest.get("content_security_policy"))
    policy = policies.get("extension_pages")
    if not isinstance(policy, str):
        return
    written = _directives(policy)
    sources = next((written[name] for name in directives if name in written), ["'self'"])
    if "'self'" not in sources:
        allowed = " ".join([directives[0], "'self'", *(source for source in sources if source != "'none'")])
        others = [part.strip() for part in policy.split(";") if part.lower().split()[:1] not in ([], [directives[0]])]
        policies["extension_pages"] = "; ".join([*others, allowed])
        yield Change(f"Added 'self' to the policy's {directives[0]}: {reason}.")


def _directives(policy: str) -> dict[str, list[str]]:
    # Reversed, because the first of two directives with one name is the one that counts.
    return {words[0].lower(): words[1:] for part in reversed(policy.split(";")) if (words := part.split())}
