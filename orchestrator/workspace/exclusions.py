"""What a working folder holds that must never reach a package. Each reason completes "left out because ..."."""

import fnmatch
import re
from collections.abc import Iterable

DEPENDENCIES = "node_modules is never packaged"
VIRTUAL_ENVIRONMENT = "virtual environments are never packaged"
PRIVATE_KEY = "private keys are never packaged"
SECRETS = "files of secret settings are never packaged"
VERSION_CONTROL = "version control data is never packaged"
LITTER = "files left by the system or an editor are never packaged"

_PATTERNS = {
    DEPENDENCIES: "node_modules",
    VERSION_CONTROL: ".git .hg .svn .bzr .jj .sl .pijul _darcs",
    SECRETS: ".env .env.* *.env .envrc .npmrc",
    PRIVATE_KEY: "*.p8 *.p12 *.pfx *.ppk *.jks *.keystore id_rsa id_dsa id_ecdsa id_ed25519 .ssh",
    "orchestrator's own files are never packaged": ".orchestrator .out orchestrator.toml",
    VIRTUAL_ENVIRONMENT: ".venv venv .tox .nox .direnv",
    LITTER: (
        ".DS_Store ._* __MACOSX Thumbs.db ehthumbs.db desktop.ini *:Zone.Identifier .*.sw[a-p] *.swp *.swo *~ .#* #*# "
        ".idea .vscode __pycache__ .mypy_cache .pytest_cache .ruff_cache"
    ),
}
_RULES = {
    reason: re.compile("|".join(map(fnmatch.translate, patterns.split())), re.IGNORECASE)
    for reason, patterns in _PATTERNS.items()
}

_DATA = r"(\.[\w-]+)*\.(json[c5]?|ya?ml|toml|ini|txt|cfg|conf|properties)"
_CREDENTIALS = re.compile(
    r"(^|/)(\.(aws|azure|gcloud|kube|docker|gnupg|auth|secrets?)/.*"
    r"|[._]netrc|\.(dev\.vars(\..*)?|git-credentials|pypirc|pgpass|htpasswd|sentryclirc|secrets?)"
    r"|\.?(secrets?|credentials|storage[_-]?state|client_secrets?[^/]*|service[_-]?account[^/]*|[^/]*-adminsdk-[^/]*)"
    rf"{_DATA}"
    r"|[^/]*\.tfstate(\.backup)?)$",
    re.IGNORECASE,
)
_EXAMPLE_OR_TRANSLATION = re.compile(r"[._-](example|sample|template)\b|(^|/)(_?locales?|i18n|langs?|translations)/")

KEY_SUFFIXES = (".pem", ".key")
VIRTUAL_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def reason_for_name(name: str) -> str | None:
    return next((reason for reason, rule in _RULES.items() if rule.match(name)), None)


def is_named_as_credentials(path: str) -> bool:
    return _CREDENTIALS.search(path) is not None and not _EXAMPLE_OR_TRANSLATION.search(path)


def is_reason(text: str) -> bool:
    return text in _PATTERNS


def is_private_key(name: str, content: Iterable[bytes]) -> bool:
    """Extensions do ship public keys and certificates under these suffixes, so the content decides."""
    if not name.lower().endswith(KEY_SUFFIXES):
        return False
    text = b"".join(content)
    return b"PRIVATE KEY" in text or not (b"PUBLIC KEY" in text or b"CERTIFICATE" in text)
