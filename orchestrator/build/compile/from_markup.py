"""Ships what pages and style sheets link to, and makes them link to what was shipped."""

from urllib.parse import quote

from manifest_adapters.records import Finding
from orchestrator.build.compile.outputs import Edit, Shipped, respelled
from orchestrator.build.compile.shipper import Role, Shipper
from orchestrator.build.kinds import PAGES
from orchestrator.build.links.markup import Link, LinkKind, Markup, read_page, read_style
from orchestrator.build.links.urls import target_of
from orchestrator.build.misplaced import not_built

_NOT_COMPILED = (".less", ".styl", ".pcss")
_ROLES: dict[LinkKind, Role] = {"classic": Role("classic"), "module": Role("module"), "style": Role("style")}


def ship_links(shipper: Shipper, holder: str) -> None:
    blob = shipper.resolver.blob(holder)
    markup = blob.fact(read_page if holder.endswith(PAGES) else read_style)
    targets = {link: target for link in markup.links if (target := target_of(link.url, holder))}
    together = _modules_together(shipper, holder, markup, targets)
    linked_styles = {target for link, target in targets.items() if link.kind == "style"}
    edits: list[Edit] = []
    for link, target in targets.items():
        if link.kind == "style" and target.endswith(_NOT_COMPILED):
            if shipper.own_bundler and not shipper.is_guessing:
                raise not_built(shipper.project.source.root)
            message = (
                f"No browser reads {target}, so it styles nothing. Link CSS, or compile it with the project's build."
            )
            shipper.findings.append(Finding(message, holder, blob.read().count(b"\n", 0, link.start) + 1))
        if link in together:
            shipped = together[link]
        else:
            shipped = shipper.ship(target, _ROLES.get(link.kind), holder, has_import_map=markup.has_import_map)
        if shipped and shipped.name != target:
            url = f"/{quote(shipped.name)}" if link in together else respelled(link.url, shipped.name)
            edits.append((link.start, link.end, url.encode()))
        if shipped and shipped.style and shipped.style not in linked_styles:
            linked_styles.add(shipped.style)
            place = link.tag if markup.head_end is None else markup.head_end
            edits.append((place, place, f'<link rel="stylesheet" href="/{quote(shipped.style)}" />'.encode()))
    shipper.outputs.edit(holder, blob, edits)


def _modules_together(
    shipper: Shipper, page: str, markup: Markup, targets: dict[Link, str]
) -> dict[Link, Shipped | None]:
    """Each of the tags then names the one bundle, which a browser runs once."""
    modules = {
        link: source
        for link, target in targets.items()
        if link.kind == "module" and (source := shipper.resolver.find(target))
    }
    sources = list(dict.fromkeys(modules.values()))
    if len(sources) < 2 or all(
        shipper.needs.native_modules(each, has_import_map=markup.has_import_map) for each in sources
    ):
        return {}
    return dict.fromkeys(modules, shipper.ship_together(sources, page))
