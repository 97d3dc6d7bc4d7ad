"""Errors that name the piece of lit's internals that a suite needs and Alight lacks."""

from __future__ import annotations


def explain(name: str) -> str:
    return f"{name} is not part of Alight's lit package, which leaves out lit's private internals"


def attribute(module: str, name: str) -> AttributeError:
    return AttributeError(explain(f"{module}.{name}"))


class ModuleFinder:
    """Last on `sys.meta_path`, so it is asked only for modules that nobody has."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.startswith("lit."):
            raise ModuleNotFoundError(explain(name), name=name)
