"""Finds private credentials by their form. Keys that are made to be public, as Google's API keys are, do not count."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from orchestrator.build.contents.own_files import as_text

_BREAK = r"""(?:\s|\\+[nr]|["'`+,])"""
# Forms that detect-secrets lacks, or that it takes too loosely for code that only handles such keys.
_OWN_FORMS = {
    "a private key": (
        rf"-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_BREAK}{{0,200}}+"
        rf"(?:[A-Z][\w-]+: [^\n\\]{{1,100}}{_BREAK}{{1,200}}+){{0,4}}[A-Za-z0-9+/]{{60}}"
    ),
    "an Anthropic key": r"sk-ant-[a-z]{3,5}\d\d-[\w-]{80,}",
    "an OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20})",
    "an OpenRouter key": r"sk-or-v1-[0-9a-f]{64}",
    "a Groq key": r"gsk_[A-Za-z0-9]{52}\b",
    "a Hugging Face token": r"hf_[A-Za-z]{34}\b",
    "a GitHub token": r"github_pat_\w{82}",
    "an npm token": r"npm_[A-Za-z0-9]{36}\b",
    "a Google OAuth client secret": r"GOCSPX-[\w-]{28}",
    "a Google refresh token": r"1//0[\w-]{90,}",
    "a Supabase secret key": r"sb_secret_[\w-]{30,}",
    "an AWS secret key": (
        r"(?:secret|Secret|SECRET)_?(?i:(?:access_?)key)[\\\"']*\s*[:=]\s*[\\\"'`]*[A-Za-z0-9/+]{40}(?![A-Za-z0-9/+])"
    ),
}
_DATABASE = re.compile(r"(?:postgres(?:ql)?|mysql|mongodb(?:\+srv)?|rediss?)://[\w.-]*:([^\s@/\"'`]{8,})@([\w.-]+)")
_LOCAL_OR_MADE_UP = re.compile(r"localhost|^127\.|example|^[^.]*$")
_TOKEN = re.compile(r"eyJ[\w-]{10,}\.(eyJ[\w-]{10,})\.[\w-]{20,}")
_AWS_ID = re.compile(r"AKIA[A-Z2-7]{16}\b")
_AWS_SECRET = re.compile(r"""["'`=\s]((?=[^"'`\s]{0,39}[A-Z])(?=[^"'`\s]{0,39}[a-z])[A-Za-z0-9/+]{40})["'`\s]""")
_NEAR = 300
_PLACEHOLDER = re.compile(r"(.)\1{7}|example|your[_-]|placeholder|[<{$]|password", re.IGNORECASE)


@dataclass(frozen=True)
class Credential:
    """Never its value."""

    line: int
    column: int
    kind: str


def credentials_in(content: bytes) -> list[Credential]:
    """The first of each line."""
    text = as_text(content)
    found: dict[int, Credential] = {}
    line, counted = 1, 0
    for start, _, kind in sorted(credential_spans(text)):
        line, counted = line + text.count("\n", counted, start), start
        if line not in found:
            found[line] = Credential(line, start - text.rfind("\n", 0, start), kind)
    return list(found.values())


def credential_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each."""
    for kind, form in _forms():
        for found in form.finditer(text):
            before = text[max(0, found.start() - 2) : found.start()]
            is_inside_a_word = before[-1:].isalnum() and before[:1] != "\\" and kind != "an AWS secret key"
            if kind == "a private key" or not (is_inside_a_word or _PLACEHOLDER.search(found[0])):
                yield *found.span(), kind
    for found in _DATABASE.finditer(text):
        if not (_PLACEHOLDER.search(found[1]) or _LOCAL_OR_MADE_UP.search(found[2])):
            yield found.start(), found.end(1), "a database's password"
    for found in _TOKEN.finditer(text):
        # Supabase's public key has the same form, with another role.
        if b'"service_role"' in base64.urlsafe_b64decode(found[1][: len(found[1]) // 4 * 4]):
            yield *found.span(), "a Supabase service key"
    # An AWS key's id is in every signed URL, so it counts only with a secret near it.
    for found in _AWS_ID.finditer(text):
        secret = _AWS_SECRET.search(text, max(0, found.start() - _NEAR), found.end() + _NEAR)
        if secret and not _PLACEHOLDER.search(found[0] + secret[1]):
            yield *secret.span(1), "an AWS secret key"


@cache
def _forms() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.plugins import (
        azure_storage_key,
        github_token,
        gitlab_token,
        pypi_token,
        sendgrid,
        slack,
        stripe,
    )

    detectors = {
        "an Azure storage key": azure_storage_key.AzureStorageKeyDetector(),
        "a GitHub token": github_token.GitHubTokenDetector(),
        "a GitLab token": gitlab_token.GitLabTokenDetector(),
        "a PyPI token": pypi_token.PypiTokenDetector(),
        "a SendGrid key": sendgrid.SendGridDetector(),
        "a Slack token": slack.SlackDetector(),
        "a Stripe secret key": stripe.StripeDetector(),
    }
    theirs = [(kind, form) for kind, detector in detectors.items() for form in detector.denylist]
    return [*theirs, *((kind, re.compile(form)) for kind, form in _OWN_FORMS.items())]
