"""Getting a package to addons.mozilla.org. Only an upload that the store acknowledged to us is ever submitted."""

from orchestrator.errors import Refusal
from orchestrator.publish.amo_api import AmoApi, Upload, Version
from orchestrator.publish.answers import Unanswered
from orchestrator.publish.journal import Attempt, Journal
from orchestrator.publish.packing import is_repacked
from orchestrator.publish.store import Shipment
from orchestrator.text import hanging


class Uploader:
    def __init__(self, api: AmoApi, journal: Journal, shipment: Shipment, channel: str) -> None:
        self.uploaded = False
        self.warnings: tuple[str, ...] = ()
        self._api = api
        self._journal = journal
        self._shipment = shipment
        self._channel = channel
        self._package = f"{shipment.package.sha256} {channel}"

    async def validated(self) -> Upload:
        upload = await self._earlier()
        if upload:
            self._api.wire.tell("The store has this package from an earlier run.")
        else:
            self._api.wire.tell(f"Uploading {self._shipment.package.name}.")
            self.uploaded = True
            upload = await self._api.wire.repeating(self._upload)
        upload = await self._processed(upload)
        if not upload.valid:
            rows = [hanging("  ", text) for text in upload.messages("error") or ["It gave no reason."]]
            lines = ["The store's validation refused the package:", *rows, "Mend that, and run the command again."]
            raise Refusal("validation-failed", "\n".join(lines))
        self.warnings = (*upload.messages("warning"),)
        return upload

    async def check_is_ours(self, version: Version) -> None:
        """Unless we know which upload the version was made from, its files decide."""
        if (upload := await self._earlier()) and upload.submitted:
            return
        if version.channel != self._channel:
            difference = f"in the {version.channel} channel"
        elif not is_repacked(self._shipment.package, await self._api.download(version)):
            difference = "with other files than were verified"
        else:
            return
        raise Refusal(
            "version-exists",
            f"The store has version {self._shipment.version} {difference}, and takes a number only once: "
            f"raise the version in the manifest. See {version.edit_url}",
        )

    async def _upload(self) -> Upload:
        upload = await self._api.create_upload(self._shipment.package, self._channel)
        self._journal.note(Attempt(self._package, "received", upload.uuid))
        return upload

    async def _earlier(self) -> Upload | None:
        """The store gives no hash of an upload, so one whose answer was lost cannot be told from someone else's."""
        attempt = self._journal.last(self._package)
        return await self._api.upload(attempt.upload) if attempt and attempt.upload and not attempt.inferred else None

    async def _processed(self, upload: Upload) -> Upload:
        async def look() -> Upload | None:
            found = await self._api.upload(upload.uuid)
            if found is None:
                raise Unanswered("The store no longer has the upload.")
            return found if found.processed else None

        return await self._api.wire.until("validating the package", look)
