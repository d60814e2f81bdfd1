"""Firefox's rules by name, in the order in which they run."""

from collections.abc import Mapping

from manifest_adapters.draft import Rule
from manifest_adapters.firefox import (
    background,
    chrome_keys,
    csp,
    gecko_id,
    hosts,
    json_syntax,
    permissions,
    shortcuts,
    themes,
    values,
)
from manifest_adapters.firefox.stand_ins import arguments, offscreen, page_rules, request_rules, side_panel, worker
from manifest_adapters.prefixes import apply_prefixes

RULES: Mapping[str, Rule] = {
    "json-syntax": json_syntax.rewrite_as_plain_json,
    "browser-prefixes": apply_prefixes,
    "background-scripts": background.worker_to_scripts,
    "import-scripts": background.provide_import_scripts,
    "worker-globals": worker.provide_worker_globals,
    "gecko-id": gecko_id.ensure_gecko_id,
    "default-csp": csp.carry_default_policy,
    "csp-script-src": csp.spell_out_script_sources,
    "side-panel": side_panel.side_panel_to_sidebar,
    "offscreen": offscreen.provide_offscreen,
    "declarative-content": page_rules.provide_declarative_content,
    "request-feedback": request_rules.provide_feedback,
    "request-rules": request_rules.fit_conditions,
    "api-arguments": arguments.fit_arguments,
    "notification-updates": arguments.provide_notification_updates,
    "incognito": values.forbid_split_incognito,
    "credits": values.fit_credits,
    "action-state": page_rules.keep_action_state,
    "omnibox-keyword": values.fit_omnibox_keyword,
    "search-provider": values.fit_search_provider,
    "web-accessible-resources": values.fit_web_accessible_resources,
    "commands": shortcuts.fit_commands,
    "permissions": permissions.fit_permissions,
    "clipboard": permissions.allow_copying,
    "permission-names": arguments.answer_for_permissions,
    "content-script-ports": hosts.keep_ports_with_globs,
    "match-patterns": hosts.fit_patterns,
    # The rules above read some of the keys that these drop, and may leave a list empty.
    "chrome-keys": chrome_keys.drop_chrome_keys,
    "empty-values": values.drop_empty_values,
    "theme": themes.fit_theme,
}
