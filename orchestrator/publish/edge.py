"""Publishing in Microsoft Edge Add-ons: upload the Chromium package as an existing product's draft, then submit it."""

import re
from collections.abc import Iterator, Mapping

from manifest_adapters.parse import localized
from orchestrator.browsers import CHROMIUM
from orchestrator.build.package import Build
from orchestrator.errors import Refusal, UsageError
from orchestrator.publish import account
from orchestrator.publish.account import read_address, unset, value_of
from orchestrator.publish.answers import Unanswered
from orchestrator.publish.edge_api import DASHBOARD, FIRST_UPLOAD, MEND, EdgeApi, Ended
from orchestrator.publish.journal import Attempt, Journal
from orchestrator.publish.packing import pack, version_of
from orchestrator.publish.store import Outcome, Shipment
from orchestrator.publish.wire import Wire

_CREDENTIALS = (account.EDGE_CLIENT_ID, account.EDGE_API_KEY)
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_REFUSALS = {
    "InProgressSubmission": ("in-review", f"Wait for that review to end, or cancel it at {DASHBOARD}"),
    "NoModulesUpdated": ("version-exists", "The store has this package already: raise the version in the manifest."),
    "CreateNotAllowed": ("no-item", FIRST_UPLOAD),
    "ModuleStateUnPublishable": ("validation-failed", MEND),
    "SubmissionValidationError": ("validation-failed", MEND),
}
_MAY_BE_OURS = (
    "An earlier request to submit this package got no clear answer, and may have taken effect. "
    f"The store's API cannot show which version it holds: look at {DASHBOARD} before you send anything else."
)


class EdgeAddons:
    title = "Microsoft Edge Add-ons"
    browser = CHROMIUM

    def __init__(self, env: Mapping[str, str], notes: str = "") -> None:
        self.address = read_address(env, account.EDGE_URL, "https://api.addons.microsoftedge.microsoft.com")
        self.lacking = [
            *unset(env, _CREDENTIALS, "no-credentials", "They are on Partner Center's Publish API page."),
            *unset(env, [account.EDGE_PRODUCT_ID], "no-item", FIRST_UPLOAD),
        ]
        self._product = value_of(env, account.EDGE_PRODUCT_ID).lower()
        if self._product and not _GUID.fullmatch(self._product):
            meaning = "the Product ID from Partner Center, which is a GUID, and not the id in the listing's address"
            raise UsageError("bad-setting", f"{account.EDGE_PRODUCT_ID} must be {meaning}.")
        self._env = env
        self._notes = notes

    def prepare(self, build: Build) -> Shipment:
        with_notes = ", with your notes" if self._notes else ""
        steps = (
            "Upload the package as the product's draft, and wait for the store's validation",
            f"Submit it for review{with_notes}, to be published once approved",
        )
        name, package = build.name or self._product, pack(build, self._env)
        return Shipment(self._product, name, version_of(build), package, steps, notices=(*_porting_advice(build),))

    async def send(self, shipment: Shipment, wire: Wire, journal: Journal) -> Outcome:
        api = EdgeApi(wire, self.address, self._product, self._env)
        return await _Release(api, journal, shipment, self._notes).run()


def _porting_advice(build: Build) -> Iterator[str]:
    """What Microsoft's guide to porting a Chrome extension asks for."""
    if "update_url" in build.manifest:
        yield "Microsoft asks for a manifest with no update_url."
    for key in ("name", "description"):
        if re.search(r"\bChrome\b", localized(build.manifest, build.files, key) or ""):
            yield f"The {key} mentions Chrome, which Microsoft's review does not allow."


class _Release:
    """The API shows neither the draft nor what is in review, so the journal is all that is known of earlier runs.

    `accepted`: a submission may have been asked for. `received`: the store has named its operation.
    """

    def __init__(self, api: EdgeApi, journal: Journal, shipment: Shipment, notes: str) -> None:
        self._api = api
        self._journal = journal
        self._shipment = shipment
        self._notes = notes
        self._package = shipment.package.sha256
        self._uploaded = False
        self._may_be_submitted = False

    async def run(self) -> Outcome:
        earlier = self._journal.last(self._package)
        if earlier and earlier.stage == "submitted":
            return Outcome("Succeeded", "was submitted for review by an earlier run", DASHBOARD, uploaded=False)
        self._may_be_submitted = earlier is not None and earlier.stage == "accepted"
        if earlier and earlier.stage == "received":
            operation = earlier.upload
        else:
            # A repeat does no harm: the store refuses a submission while another is in review.
            operation = await self._api.wire.repeating(self._upload_and_submit)
            self._journal.note(Attempt(self._package, "received", operation))
        ended = await self._api.end_of_submission(operation)
        if ended.status == "Succeeded":
            self._journal.note(Attempt(self._package, "submitted"))
            return Outcome(ended.status, "awaits review, and is published once approved", DASHBOARD, self._uploaded)
        self._may_be_submitted |= ended.status != "Failed"
        self._note_no_submission()
        raise self._refusal(ended, "store-refused")

    async def _upload_and_submit(self) -> str:
        """The store submits whatever its draft is. So each try comes straight after an upload."""
        await self._make_draft()
        try:
            return await self._api.submit(self._notes, after_wait=self._make_draft)
        except Refusal as refusal:
            self._may_be_submitted |= isinstance(refusal, Unanswered)
            self._note_no_submission()
            raise

    async def _make_draft(self) -> None:
        self._note_no_submission()
        self._api.wire.tell(f"Uploading {self._shipment.package.name}.")
        self._uploaded = True
        ended = await self._api.end_of_upload(await self._api.upload(self._shipment.package.content))
        if ended.status != "Succeeded":
            raise self._refusal(ended, "validation-failed")
        self._journal.note(Attempt(self._package, "accepted"))
        self._api.wire.tell(f"Submitting version {self._shipment.version}.")

    def _note_no_submission(self) -> None:
        self._journal.note(Attempt(self._package, "accepted") if self._may_be_submitted else None)

    def _refusal(self, ended: Ended, otherwise: str) -> Refusal:
        if ended.status != "Failed":
            return Unanswered(f"{ended.answer.quoted}\nThat does not say whether the request took effect.")
        code, advice = _REFUSALS.get(ended.error_code or "", (otherwise, MEND))
        if self._may_be_submitted:
            advice = _MAY_BE_OURS if code in ("in-review", "version-exists") else f"{advice}\n{_MAY_BE_OURS}"
        return ended.answer.refusal(code, advice)
