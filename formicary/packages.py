"""Prevents a user's modules from shadowing Formicary's top-level packages."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path

PACKAGE_NAMES = ("clustering", "crawler", "indexer", "search", "weblogs", "webui")


def bind_packages() -> None:
    """Ensure that each of `PACKAGE_NAMES` imports Formicary's package of that name.

    The running script may have one of these names, such as search.py, because it is imported as
    `__main__`. Any other module with such a name raises ImportError, which gives its path.
    """
    install_directory = str(Path(__file__).parents[1])
    script_path = getattr(sys.modules.get("__main__"), "__file__", None)
    for name in PACKAGE_NAMES:
        expected, actual = PathFinder.find_spec(name, [install_directory]), find_spec(name)
        assert expected and expected.loader and actual
        if actual.origin == expected.origin:
            continue
        is_script = (
            script_path and Path(script_path).resolve() == Path(actual.origin or "").resolve()
        )
        if name in sys.modules or not is_script:
            raise ImportError(
                f"{actual.origin or name} shadows Formicary's `{name}` package. Rename it: "
                f"Formicary uses the top-level names {', '.join(PACKAGE_NAMES)}.",
                name=name,
            )
        sys.modules[name] = module_from_spec(expected)
        expected.loader.exec_module(sys.modules[name])
