"""What a review finds, and the stores' rules that each kind rests on."""

from collections.abc import Mapping
from dataclasses import dataclass

from manifest_adapters.records import Family
from orchestrator.lint import findings as lint

_CHROME = "https://developer.chrome.com/docs/webstore/program-policies/"
_MOZILLA = "https://extensionworkshop.com/documentation/publish/add-on-policies/#"
_PRACTICES = f"{_MOZILLA}development-practices"


@dataclass(frozen=True)
class Kind:
    """`rules` has the address of each store's rule."""

    summary: str
    rules: Mapping[Family, str]


_FEWEST_PERMISSIONS: Mapping[Family, str] = {"chromium": f"{_CHROME}permissions", "firefox": _PRACTICES}
_SECURE: Mapping[Family, str] = {"chromium": f"{_CHROME}data-handling", "firefox": _PRACTICES}
_MUST_WORK: Mapping[Family, str] = {
    "chromium": "https://developer.chrome.com/docs/webstore/troubleshooting",
    "firefox": f"{_MOZILLA}submission-guidelines",
}
_VALIDATOR: Mapping[Family, str] = {"firefox": "https://mozilla.github.io/addons-linter/"}

KINDS: Mapping[str, Kind] = {
    "unused-permission": Kind("No code can use this permission.", _FEWEST_PERMISSIONS),
    "broad-permission": Kind("A narrower permission would have served every call seen.", _FEWEST_PERMISSIONS),
    "undeclared-data": Kind(
        "The extension sends data that it does not declare.",
        {"chromium": f"{_CHROME}disclosure-requirements", "firefox": f"{_MOZILLA}user-consent-and-control"},
    ),
    "plain-http": Kind("The extension makes a request with no encryption.", _SECURE),
    "remote-code": Kind(
        "The package can load code from a server.", {"chromium": f"{_CHROME}mv3-requirements", "firefox": _PRACTICES}
    ),
    "weakened-headers": Kind("The extension removes or weakens a site's security headers.", _SECURE),
    "sources-differ": Kind(
        "The source zip does not build into the Firefox package.", {"firefox": f"{_MOZILLA}source-code-submission"}
    ),
    "install-refused": Kind("The browser refuses to install the package.", _MUST_WORK),
}


@dataclass(frozen=True)
class Site:
    """A place in what the author wrote. `package` is the npm package that it belongs to."""

    file: str
    line: int | None = None
    column: int | None = None
    package: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Finding(lint.Finding):
    """`rule` is its kind. One of lint's has no `mend`, since its message says what to change."""

    mend: str | None = None
    package: str | None = None

    @classmethod
    def at(cls, site: Site, kind: str, level: lint.Level, message: str, mend: str) -> "Finding":
        return cls(kind, level, message, site.file, site.line, site.column, mend=mend, package=site.package)

    @property
    def store_rules(self) -> dict[Family, str]:
        of_lint = _MUST_WORK if self.rule in lint.RULES else _VALIDATOR
        rules = KINDS[self.rule].rules if self.rule in KINDS else of_lint
        return {family: rules[family] for family in self.engines if family in rules}
