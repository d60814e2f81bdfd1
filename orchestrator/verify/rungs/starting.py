"""What the browser said of the package, and whether its background starts."""

import re

from manifest_adapters.code import Code
from orchestrator.notes import Note
from orchestrator.verify.rungs.step import Findings, Session

# Firefox lists every permission that it knows, in some 2,000 characters.
_LIST_OF_CHOICES = re.compile(r"(?<= must either:) .{200,}", re.DOTALL)
# Chromium installs the extension without a declarativeNetRequest rule that it cannot use, so function is lost.
_RULE_SKIPPED = re.compile(r"Rule with id|[Rr]ule count exceeded|Too many rule|rules were ignored")


async def read_install_warnings(session: Session, found: Findings) -> None:
    install, build = session.harness.install, session.harness.build
    for warning in install.warnings:
        is_error = session.settings.strict and _RULE_SKIPPED.search(warning)
        (found.errors if is_error else found.warnings).append(Note(_LIST_OF_CHOICES.sub(" …", warning), "install"))
    if install.reads_files and Code.of(build.files).mentioning("file:", "isAllowedFileSchemeAccess"):
        doubt = "This Chromium discards the profile's settings, as it does on macOS. Judge it on Linux."
        found.errors.append(Note("The extension could read file: URLs, which a user's cannot.", "install", doubt=doubt))


async def start_background(session: Session, found: Findings) -> None:
    if not session.harness.build.manifest:
        doubt = "Mend the manifest, so that we can tell what it declares."
        found.errors.append(Note("The browser took a manifest that we cannot read.", "eyes", doubt=doubt))
    found.background = "not responding"
    found.background = await session.harness.background()
    await session.settler.settle()
