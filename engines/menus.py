"""An extension's context-menu items, and the spot at which a menu is opened."""

from dataclasses import dataclass
from typing import Literal

WindowContext = Literal["action", "page_action", "tab", "tools_menu", "bookmark"]
"""The menus of the browser's own window. `action` is the toolbar button's, in either manifest version."""
PageContext = Literal["page", "selection", "link", "editable", "password", "image", "video", "audio", "frame"]
MenuContext = Literal[PageContext, WindowContext]


@dataclass(frozen=True)
class MenuItem:
    """`pages` are its `documentUrlPatterns`, `targets` its `targetUrlPatterns`, and `views` its `viewTypes`."""

    id: str
    contexts: tuple[str, ...] = ("page",)
    pages: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    views: tuple[str, ...] = ()
    parent: str | None = None
    enabled: bool = True
    visible: bool = True
    is_separator: bool = False
    title: str = ""


@dataclass(frozen=True)
class MenuSpot:
    """What was right-clicked. `menu` is None in a page, and `frame_url` is None outside its frames."""

    page_url: str
    menu: WindowContext | None = None
    frame_url: str | None = None
    link_url: str | None = None
    media: str | None = None
    """`image`, `video` or `audio`."""
    src_url: str | None = None
    selection: str | None = None
    editable: bool = False
    password: bool = False
    point: tuple[float, float] = (0, 0)
    """In the viewport of its document."""
    began: float = 0
    """When its document began to load, which tells two frames with one address apart."""
