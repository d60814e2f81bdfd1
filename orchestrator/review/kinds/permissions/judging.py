"""Each permission's use, and the findings that follow from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from manifest_adapters.wording import listing
from orchestrator.lint.findings import Level
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding, Site
from orchestrator.review.grants import Grant, grants_of
from orchestrator.review.kinds.permissions.apis import use_of_api
from orchestrator.review.kinds.permissions.hosts import use_of_host
from orchestrator.review.kinds.permissions.signs import Signs
from orchestrator.review.kinds.permissions.use import Use


@dataclass(frozen=True)
class Permission:
    """`site` is its line in the manifest. `prompts` are the lines of the install prompt that would go with it."""

    grant: Grant
    site: Site
    use: Use
    prompts: tuple[str, ...] = ()


def permissions_in(evidence: Evidence) -> Iterator[Permission]:
    package = evidence.package
    signs, written = Signs(package), {one.name: one for one in reversed(grants_of(package.written_for(package.family)))}
    at_same_key = {(one.key, one.name): one for one in grants_of(package.written_for(package.family))}
    for grant in grants_of(package.manifest):
        authors = at_same_key.get((grant.key, grant.name)) or written.get(grant.name)
        if grant.is_host:
            use = use_of_host(grant, evidence, signs)
        elif authors:
            use = use_of_api(grant.name, evidence, signs)
        else:
            use = Use("used", "It was added for Firefox. `adapt` says why.")
        site = package.site_of_key(*(authors or grant).key_path[: None if authors else 1])
        yield Permission(grant, site, use, evidence.prompts.get(grant.name, ()))


def findings(permissions: Sequence[Permission]) -> Iterator[Finding]:
    for one in permissions:
        grant, use = one.grant, one.use
        prompt = (
            f" The install prompt then no longer says {listing([f'“{line}”' for line in one.prompts])}."
            if one.prompts
            else ""
        )
        if use.status == "unused":
            message = f'No code can use the {"optional " * grant.is_optional}permission "{grant.name}". {use.reason}'
            level: Level = "error" if use.is_sure and not grant.is_optional else "warning"
            yield Finding.at(one.site, "unused-permission", level, message, f"Remove it from the manifest.{prompt}")
        elif use.narrower and not grant.is_optional:
            message = f'"{grant.name}" may be more than it needs. Every call seen {use.narrower}.'
            yield Finding.at(
                one.site, "broad-permission", "note", message, f"If that holds for all its uses, ask for less.{prompt}"
            )
