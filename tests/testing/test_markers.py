"""What the `extension` markers around a test choose. No browser starts."""

from types import SimpleNamespace

from orchestrator.testing.plugin import _chosen_by


def test_a_tests_marker_keeps_the_rest_of_its_modules():
    own = SimpleNamespace(args=(), kwargs={"page": "login.html", "routes": "https://api.test/*=items.json"})
    modules = SimpleNamespace(args=("other",), kwargs={"page": "saved.html"})
    assert _chosen_by([own, modules]) == {
        "path": "other",
        "page": ("login.html",),
        "route": ("https://api.test/*=items.json",),
    }
