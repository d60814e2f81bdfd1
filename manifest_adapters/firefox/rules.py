"""Firefox's rules by name, in the order in which they run."""

from collections.abc import Mapping
from functools import partial

from manifest_adapters.draft import Rule
from manifest_adapters.firefox import background, csp, gecko_id, json_syntax
from manifest_adapters.prefixes import apply_prefixes

RULES: Mapping[str, Rule] = {
    "json-syntax": json_syntax.rewrite_as_plain_json,
    "browser-prefixes": partial(apply_prefixes, browser="firefox"),
    "background-scripts": background.worker_to_scripts,
    "gecko-id": gecko_id.ensure_gecko_id,
    "default-csp": csp.carry_default_policy,
}
