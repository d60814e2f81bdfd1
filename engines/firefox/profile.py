"""Firefox profiles: our preferences, and a cached warm one that halves the time to start."""

import hashlib
import json
import shutil
import zlib
from collections.abc import Mapping
from importlib.resources import as_file, files
from pathlib import Path

from engines import discover
from engines.base import POSITION, activity_script, script
from engines.page_scripts import page_script
from engines.selector_uses import tracing_script

_POSITION = {"location": {"lat": POSITION["latitude"], "lng": POSITION["longitude"]}, "accuracy": POSITION["accuracy"]}

# Nothing but the proxy is reachable.
_PROXY_ONLY: dict[str, str | int | bool] = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.allow_hijacking_localhost": True,
    "network.proxy.testing_localhost_is_secure_when_hijacked": True,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.http.http3.enable": False,
    "network.http.request.max-attempts": 1,
    "network.http.speculative-parallel-limit": 0,
    "media.peerconnection.ice.proxy_only": True,
    "dom.security.https_first": False,
}

PREFERENCES: dict[str, str | int | bool] = {
    "marionette.port": 0,
    **_PROXY_ONLY,
    # Firefox's own traffic and first-run work.
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "app.normandy.enabled": False,
    "browser.startup.page": 0,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.chrome.site_icons": False,
    "browser.shell.checkDefaultBrowser": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "nimbus.telemetry.targetingContextEnabled": False,
    "browser.backup.enabled": False,
    "browser.ml.enable": False,
    "browser.pagethumbnails.capturing_disabled": True,
    "dom.ipc.processPrelaunch.fission.number": 1,
    # The host page's process then serves the next visit too.
    "dom.ipc.processReuse.unusedGraceMs": 5000,
    # An extension may close the last tab, or the tab that its options page took over.
    "browser.tabs.closeWindowWithLastTab": False,
    # No link starts a program, and no page opens the system's dialog for printing.
    "network.protocol-handler.external-default": False,
    "network.protocol-handler.external.mailto": False,
    "print.enabled": False,
    "permissions.default.geo": 1,
    "geo.provider.testing": True,
    "geo.provider.use_geoclue": False,
    "geo.provider.use_corelocation": False,
    "geo.provider.network.url": "data:application/json," + json.dumps(_POSITION),
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.sessionhistory.max_total_viewers": 0,
    # With no desktop to show it, a system notification closes as it is made.
    "alerts.useSystemBackend": False,
    "ui.prefersReducedMotion": 1,
    "sidebar.animation.enabled": False,
    # A script that spins is reported after a second, so that we can stop it and keep its page.
    "dom.ipc.reportProcessHangs": True,
    "dom.max_script_run_time": 1,
    "dom.max_script_run_time.require_critical_input": False,
    "dom.global_stop_script": False,
    "dom.max_ext_content_script_run_time": 1,
    # Chromium gives an unpacked extension declarativeNetRequest.testMatchOutcome, and Firefox asks for this.
    "extensions.dnr.feedback": True,
    # Chromium keeps a background that is being watched alive; this is as near as Firefox goes.
    "extensions.background.idle.timeout": 300_000,
}

# What a first start spends its time making. Nothing here can hold a page's or an extension's data.
_WARM_PARTS = (
    "startupCache",
    "compatibility.ini",
    "addonStartup.json.lz4",
    "extensions.json",
    "extension-preferences.json",
    "search.json.mozlz4",
    "prefs.js",
    "places.sqlite",
    "favicons.sqlite",
    "cert9.db",
    "key4.db",
    "handlers.json",
    "containers.json",
    "xulstore.json",
    "times.json",
)
_CHECKSUMS = "checksums.json"
# `js/selectors.js` reads this preference.
TRACES_SELECTORS = "orchestrator.traceSelectors"


def warm_profile_for(program: Path) -> Path:
    """Where this exact Firefox's warm profile is kept. An upgrade changes the place."""
    real = program.resolve()
    facts = [
        str(real),
        real.stat().st_mtime_ns,
        real.stat().st_size,
        PREFERENCES,
        _WARM_PARTS,
        _CHECKSUMS,
        script("engines.firefox", "warm-up.js"),
    ]
    return discover.cache_dir() / "firefox-profiles" / hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def prepare(profile: Path, warm: Path | None, extra: Mapping[str, str | int | bool]) -> None:
    """Raises OSError for a warm profile that is not as it was made."""
    if warm:
        shutil.copytree(warm, profile)
        # Firefox starts on many a damaged profile, and then fails the extension.
        if (profile / _CHECKSUMS).read_bytes() != _checksums_of(profile):
            raise OSError(f"{warm} is damaged")
    # Firefox lets its sandboxed processes read `chrome/`, but only if it exists at launch.
    modules = profile / "chrome" / "orchestrator"
    with as_file(files("engines.firefox") / "js") as source:
        shutil.copytree(source, modules)
    activity = f"(() => {{{activity_script()}watchActivity();}})();"
    (modules / "activity.js").write_text(activity)
    (modules / "activity-source.js").write_text(f"export default {json.dumps(activity)};")
    (modules / "stand-ins.js").write_text(
        f"(() => {{{script('engines', 'stand-ins.js')}{script('engines.firefox', 'stand-ins.js')}}})();"
    )
    for name, function in (("page.js", "pageHelpers"), ("page-controls.js", "pageControls")):
        (modules / name).write_text(f"export {{ {function} }};\n{page_script(name)}", "utf-8")
    if extra.get(TRACES_SELECTORS):
        start = "traceSelectors(globalThis.orchestratorSelectors); delete globalThis.orchestratorSelectors;"
        (modules / "selector-calls.js").write_text(f"(() => {{{tracing_script()}{start}}})();")
    reader = script("engines", "web-storage.js")
    (modules / "web-storage.js").write_text(f"export {{ itemsOf, readWebStorage }};\n{reader}")
    write_preferences(profile, {**PREFERENCES, **extra})


def proxy_preferences(port: int | None) -> dict[str, str | int | bool]:
    return {**_PROXY_ONLY, "network.proxy.http_port": port or 0, "network.proxy.ssl_port": port or 0}


def write_preferences(profile: Path, preferences: Mapping[str, str | int | bool]) -> None:
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))


def keep_warm(profile: Path, warm: Path) -> None:
    """Publish a cleanly closed profile in one step, so that no reader sees half of it."""
    draft = warm.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        shutil.copytree(
            profile, draft, ignore=lambda folder, names: set(names) - set(_WARM_PARTS) if folder == str(profile) else ()
        )
        (draft / _CHECKSUMS).write_bytes(_checksums_of(draft))
        draft.rename(warm)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def was_made_by_another(started: Path) -> bool:
    """A launcher script may stay as it is across an upgrade, but the new Firefox rewrites this file as it starts."""
    stamp = "compatibility.ini"
    return bool(
        json.loads((started / _CHECKSUMS).read_bytes()).get(stamp) != zlib.crc32((started / stamp).read_bytes())
    )


def _checksums_of(profile: Path) -> bytes:
    parts = sorted(path for path in profile.rglob("*") if path.is_file() and path.name != _CHECKSUMS)
    return json.dumps({str(path.relative_to(profile)): zlib.crc32(path.read_bytes()) for path in parts}).encode()
