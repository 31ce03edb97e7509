"""Importing a library without the parts of it that we never use."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from threading import RLock
from types import ModuleType
from typing import Any

_LOADING = RLock()


class _OnFirstUse(SourceFileLoader):
    """importlib's LazyLoader would not do: it runs a package as soon as one of its modules is imported."""

    def exec_module(self, module: ModuleType) -> None:
        started: list[bool] = []

        def load(name: str) -> Any:
            # Another thread waits here for the whole package, rather than find half of it.
            with _LOADING:
                if not started:
                    started.append(True)
                    SourceFileLoader.exec_module(self, module)
            if name not in vars(module):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return vars(module)[name]

        vars(module)["__getattr__"] = load


@contextmanager
def packages_deferred(*names: str) -> Iterator[None]:
    """If imported meanwhile, each runs its `__init__.py` only when a name in it is first asked for."""

    class Finder:
        @staticmethod
        def find_spec(name: str, path: Sequence[str] | None, _: Any = None, /) -> ModuleSpec | None:
            spec = PathFinder.find_spec(name, path) if name in names else None
            if spec and isinstance(spec.loader, SourceFileLoader):
                spec.loader = _OnFirstUse(name, spec.loader.path)
            return spec

    sys.meta_path.insert(0, Finder)
    try:
        yield
    finally:
        sys.meta_path.remove(Finder)
