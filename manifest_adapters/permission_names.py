"""Which browser knows which API permission."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHARED = _names("""
    activeTab alarms bookmarks browsingData clipboardRead clipboardWrite contextMenus cookies declarativeNetRequest
    declarativeNetRequestFeedback declarativeNetRequestWithHostAccess dns downloads downloads.open geolocation history
    identity idle management nativeMessaging notifications privacy proxy publicSuffix scripting search sessions storage
    tabGroups tabs topSites unlimitedStorage userScripts webNavigation webRequest webRequestAuthProvider
    webRequestBlocking
""")

FIREFOX_ONLY = _names("""
    activityLog browserSettings captivePortal contextualIdentities devtools find geckoProfiler menus
    menus.overrideContext mozillaAddons networkStatus normandyAddonStudy pkcs11 tabHide telemetry theme trialML
    webRequestFilterResponse webRequestFilterResponse.serviceWorkerScript
""")

# Each of these unlocks the `chrome.*` namespace of the same name.
CHROMIUM_ONLY_APIS = _names("""
    audio certificateProvider contentSettings debugger declarativeContent declarativeWebRequest desktopCapture
    documentScan enterprise.deviceAttributes enterprise.hardwarePlatform enterprise.login
    enterprise.networkingAttributes enterprise.platformKeys fileBrowserHandler fileSystemProvider fontSettings gcm input
    loginState offscreen pageCapture platformKeys power printerProvider printing printingMetrics processes readingList
    sidePanel system.cpu system.display system.memory system.network system.storage tabCapture tts ttsEngine vpnProvider
    wallpaper webAuthenticationProxy
""")

# What each of the others gives.
CHROMIUM_ONLY_FEATURES = {
    "accessibilityFeatures.modify": "chrome.accessibilityFeatures",
    "accessibilityFeatures.read": "chrome.accessibilityFeatures",
    "background": "way to keep running after the last window closes",
    "downloads.shelf": "chrome.downloads.setShelfEnabled",
    "downloads.ui": "chrome.downloads.setUiOptions",
    "experimental": "experimental Chrome APIs",
    "favicon": "/_favicon/ address for sites' icons",
    "identity.email": "chrome.identity.getProfileUserInfo",
}

KNOWN = SHARED | FIREFOX_ONLY | CHROMIUM_ONLY_APIS | frozenset(CHROMIUM_ONLY_FEATURES)
