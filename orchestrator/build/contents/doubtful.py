"""Names of files that an extension seldom needs. Each reason completes "left out because ..."."""

import re

PRIVATE = "its name is that of a file of credentials"
HIDDEN = "it is a hidden file"
FOR_TESTS = "it is for tests"
FOR_TOOLS = "it is for building or developing the extension"
ARCHIVE = "it is an archive"

_MAY_BE_PRIVATE = re.compile(
    r"secret|credential|token|passw|cookie|session|private|auth|\bkeys?\b|\blocal\b|\.(log|bak|orig|sqlite3?|db)$",
    re.IGNORECASE,
)
_FOR_TESTS = re.compile(
    r"^(tests?|test[_-]\w+|e2e|spec|cypress|fixtures|coverage)/"
    r"|(^|/)(__(tests|mocks|snapshots|fixtures)__|test-results|playwright-report)/|\.(test|spec)\.[cm]?[jt]sx?$"
)
_FOR_TOOLS = re.compile(
    r"(^|/)((package-lock|npm-shrinkwrap)\.json|(yarn|bun|deno)\.lockb?|pnpm-(lock|workspace)\.yaml"
    r"|[Mm]akefile|[Jj]ustfile|Dockerfile|(CONTRIBUTING|CODE_OF_CONDUCT|AGENTS|CLAUDE)\.md)$"
    r"|^(package\.json|[jt]sconfig[\w.-]*\.json|manifest[._-](chrome|chromium|firefox|edge|safari)\.json"
    r"|(babel|eslint|jest|playwright|postcss|prettier|rollup|tailwind|vite|vitest|webpack)\.config\.[cm]?js)$"
    r"|\.(sh|bash|bat|cmd|ps1|py|rb|psd|xcf|sketch|afdesign|fig)$"
)
_FOR_READERS_OR_SETTINGS = re.compile(
    r"\.(md|markdown|mdx|rst|adoc)$|(^|/)(docs?|package\.json|[jt]sconfig[\w.-]*\.json|[\w.-]+\.config\.[cm]?[jt]s"
    r"|(readme|licen[cs]e|copying|notice|authors|changelog)([_-][\w-]+)?(\.txt)?)$",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"(^|/)\.(?!\.|well-known/)")
_ARCHIVES = (".zip", ".xpi", ".crx", ".tgz", ".tar", ".tar.gz", ".7z", ".rar")


def may_be_private(name: str) -> bool:
    """Too loose to judge by, except for a file that git ignores as well."""
    return _MAY_BE_PRIVATE.search(name) is not None


def reason_for_development(name: str) -> str | None:
    return FOR_TESTS if _FOR_TESTS.search(name) else FOR_TOOLS if _FOR_TOOLS.search(name) else None


def is_shared_by_a_repository(name: str) -> bool:
    """A repository's packages often link such a file or folder to one copy at its top."""
    return bool(
        _FOR_READERS_OR_SETTINGS.search(name)
        or reason_for_development(f"{name}/")
        or reason_for_development(name)
        or _HIDDEN.search(name)
    )


def reason_for_clutter(name: str) -> str | None:
    return HIDDEN if _HIDDEN.search(name) else ARCHIVE if name.lower().endswith(_ARCHIVES) else None
