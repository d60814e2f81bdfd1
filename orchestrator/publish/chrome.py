"""Publishing in the Chrome Web Store: upload a draft to an existing item, then submit it."""

import re
from collections.abc import Mapping

from orchestrator.browsers import CHROMIUM
from orchestrator.build.package import Build
from orchestrator.errors import Refusal, UsageError
from orchestrator.publish import account
from orchestrator.publish.account import read_address, unset, value_of
from orchestrator.publish.answers import Unanswered
from orchestrator.publish.chrome_api import (
    DASHBOARD,
    FIRST_UPLOAD,
    ChromeApi,
    Published,
    Revision,
    Status,
    upload_state,
)
from orchestrator.publish.journal import Attempt, Journal
from orchestrator.publish.packing import pack, version_of
from orchestrator.publish.store import Outcome, Shipment
from orchestrator.publish.wire import Wire

_IDS = {
    account.CWS_PUBLISHER_ID: (r"[\w-]+", "the publisher's id from the dashboard: letters, digits and hyphens"),
    account.CWS_ITEM_ID: ("[a-p]{32}", "the item's id from the dashboard: 32 letters from a to p"),
}
_CREDENTIALS = (account.CWS_CLIENT_ID, account.CWS_CLIENT_SECRET, account.CWS_REFRESH_TOKEN)
_GUIDE = "https://developer.chrome.com/docs/webstore/using-api says how to get them."
_STANDING = {
    "PENDING_REVIEW": "awaits review, and is published once approved",
    "STAGED": "is approved, and waits for you to publish it in the dashboard",
    "PUBLISHED": "is published",
    "PUBLISHED_TO_TESTERS": "is published to your testers",
}
_STEPS = ("Upload the package as the item's draft", "Submit it for review, to be published once approved")


class ChromeWebStore:
    title = "the Chrome Web Store"
    browser = CHROMIUM

    def __init__(self, env: Mapping[str, str]) -> None:
        self.address = read_address(env, account.CWS_URL, "https://chromewebstore.googleapis.com")
        self._token_address = read_address(env, account.CWS_TOKEN_URL, "https://oauth2.googleapis.com/token")
        self.lacking = [*unset(env, _CREDENTIALS, "no-credentials", _GUIDE), *unset(env, _IDS, "no-item", FIRST_UPLOAD)]
        for name, (pattern, meaning) in _IDS.items():
            if (value := value_of(env, name)) and not re.fullmatch(pattern, value):
                raise UsageError("bad-setting", f"{name} must be {meaning}.")
        self._env = env

    def prepare(self, build: Build) -> Shipment:
        item, package = value_of(self._env, account.CWS_ITEM_ID), pack(build, self._env)
        return Shipment(item, build.name or item, version_of(build), package, _STEPS)

    async def send(self, shipment: Shipment, wire: Wire, journal: Journal) -> Outcome:
        return await _Release(ChromeApi(wire, self.address, self._token_address, self._env), journal, shipment).run()


class _Release:
    def __init__(self, api: ChromeApi, journal: Journal, shipment: Shipment) -> None:
        self._api = api
        self._wire = api.wire
        self._journal = journal
        self._shipment = shipment
        self._package = shipment.package.sha256
        self._uploaded = False

    async def run(self) -> Outcome:
        status = await self._api.status()
        published = self._standing(status)
        if published is None:
            await self._make_way(status.submitted_item_revision_status)
            published = await self._wire.once(self._upload_and_submit, self._submitted)
            self._journal.note(Attempt(self._package, "submitted"))
            await self._check_submission(published)
        elif not self._was_submitted_by_us():
            raise Refusal(
                "version-exists",
                f"The store has version {self._shipment.version} already ({published.state}), and this workspace has "
                "no record of sending it this package: raise the version in the manifest.",
            )
        warnings = [f"{one.reason}: {one.description}" for one in published.warning_info.warnings]
        if status.taken_down or status.warned:
            what = "taken down" if status.taken_down else "warned"
            warnings.append(f"The item has been {what} for a policy violation: see {DASHBOARD}")
        link = f"https://chromewebstore.google.com/detail/{self._shipment.id}"
        sentence = _STANDING.get(published.state, f"is {published.state}")
        return Outcome(published.state, sentence, link, self._uploaded, (*warnings,))

    async def _make_way(self, waiting: Revision) -> None:
        """The store takes no upload while another version is in review, or is approved and not yet published."""
        if waiting.state not in ("PENDING_REVIEW", "STAGED"):
            return
        other = f"Version {', '.join(waiting.versions)}" if waiting.versions else "Another version"
        if not self._shipment.cancels_review:
            standing = "is in review" if waiting.state == "PENDING_REVIEW" else _STANDING["STAGED"]
            raise Refusal("in-review", f"{other} {standing}, so nothing was uploaded. Wait, or give --cancel-review.")
        self._wire.tell(f"Cancelling the submission of {other.lower()}.")
        await self._cancel(waiting)

    async def _cancel(self, waiting: Revision) -> None:
        async def cancelled() -> bool | None:
            return (await self._api.status()).submitted_item_revision_status.state != waiting.state or None

        await self._wire.once(self._api.cancel_submission, cancelled)

    def _standing(self, status: Status) -> Published | None:
        """Where this version stands, if it is in review or past it."""
        for revision in (status.submitted_item_revision_status, status.published_item_revision_status):
            if revision.state in _STANDING and self._shipment.version in revision.versions:
                return Published(state=revision.state)
        return None

    def _was_submitted_by_us(self) -> bool:
        attempt = self._journal.last(self._package)
        return attempt is not None and attempt.stage in ("accepted", "submitted")

    async def _submitted(self) -> Published | None:
        return self._standing(await self._api.status()) if self._was_submitted_by_us() else None

    async def _check_submission(self, published: Published) -> None:
        if published.state in ("REJECTED", "CANCELLED"):
            raise Refusal("version-rejected", f"The store answered {published.state}: see {DASHBOARD}")
        waiting = (await self._api.status()).submitted_item_revision_status
        if waiting.state == "PENDING_REVIEW" and waiting.versions and self._shipment.version not in waiting.versions:
            self._journal.note(None)
            outcome = "That review is cancelled: run the command again."
            try:
                await self._cancel(waiting)
            except Refusal:
                outcome = f"Cancel that review at {DASHBOARD}, and run the command again."
            raise Refusal(
                "draft-replaced",
                f"The store took version {', '.join(waiting.versions)}, not {self._shipment.version}: the draft was "
                f"replaced from elsewhere just after our upload. {outcome}",
            )

    async def _upload_and_submit(self) -> Published:
        """The store submits whatever its draft is, and cannot show it. So each try comes straight after an upload."""
        await self._make_draft()
        try:
            return await self._api.publish(after_wait=self._make_draft)
        except Refusal as refusal:
            if not isinstance(refusal, Unanswered):
                self._journal.note(None)
            raise

    async def _make_draft(self) -> None:
        self._journal.note(None)
        # Another upload's progress must not be taken for ours.
        await self._idle_state()
        self._wire.tell(f"Uploading {self._shipment.package.name}.")
        self._uploaded = True
        answer = await self._api.upload(self._shipment.package.content)
        if (state := upload_state(answer)) not in ("SUCCEEDED", "IN_PROGRESS"):
            raise answer.refusal("validation-failed", f"Mend that, or see {DASHBOARD}")
        if state == "IN_PROGRESS" and (state := await self._idle_state()) != "SUCCEEDED":
            raise Refusal("validation-failed", f"The store says of the upload only {state}: see {DASHBOARD}")
        self._journal.note(Attempt(self._package, "accepted"))
        self._wire.tell(f"Submitting version {self._shipment.version}.")

    async def _idle_state(self) -> str:
        async def look() -> str | None:
            state = (await self._api.status()).last_async_upload_state
            return None if state == "IN_PROGRESS" else state

        return await self._wire.until("processing an upload", look)
