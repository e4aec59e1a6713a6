"""Makes `import lit` give our stand-ins, and the real lit's modules where we have none."""

from __future__ import annotations

import importlib
import os
import sys
import types
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any, NoReturn, Sequence

import e2elit_config
import e2elit_formats
import e2elit_library
import e2elit_util
from e2elit_library import SEARCH

# These execute tests. Without the library they hold placeholders, so that the rest of the suite can still run.
PER_TEST_MODULES = ("Test", "TestRunner", "BooleanExpression", "ShUtil", "ShCommands", "LitTestCase")


class Placeholder(type):
    """A class that can be subclassed, called and asked for any attribute."""

    def __getattr__(cls, name: str) -> Any:
        return _placeholder(name)

    def __bool__(cls) -> bool:
        return _refuse(cls)

    def __str__(cls) -> str:
        return _refuse(cls)


def _refuse(placeholder: object) -> NoReturn:
    """Using a placeholder as a truth value or a text would give a wrong result, so it is an error."""
    name = (placeholder if isinstance(placeholder, type) else type(placeholder)).__name__
    raise TypeError(f"{name} needs lit's own library, which was not found: {e2elit_library.HOW_TO_GET}")


def _placeholder(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return Placeholder(name, (), {"__init__": lambda *args, **kwargs: None, "__bool__": _refuse, "__str__": _refuse})


def _register(name: str, module: types.ModuleType | None = None, **members: object) -> types.ModuleType:
    module = module or types.ModuleType(name)
    vars(module).update(members)
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    return module


def install(lit_version: Sequence[int]) -> None:
    if FINDER in sys.meta_path:  # the process has served another run, whose modules are still in use
        return
    version = ".".join(map(str, lit_version))
    _register("lit", __path__=[], __versioninfo__=tuple(lit_version), __version__=version, __getattr__=_import_on_use)
    _register("lit.util", e2elit_util, __getattr__=_from_real_util)
    _register("lit.formats", e2elit_formats, __path__=[])
    for name in ("base", "shtest", "googletest"):
        _register(f"lit.formats.{name}", e2elit_formats)
    for name in ("TestingConfig", "LitConfig"):
        _register(f"lit.{name}", e2elit_config)
    e2elit_library.watch(e2elit_formats)
    sys.meta_path.insert(0, FINDER)


def _import_on_use(name: str) -> types.ModuleType:
    """In lit, its modules have been imported before any configuration is."""
    module = f"lit.{name}"
    if name.startswith("__") or not (module in sys.modules or FINDER.find_spec(module)):
        raise AttributeError(f"{module} is not part of what e2elit offers to configuration files")
    return importlib.import_module(module)


def _from_real_util(name: str) -> Any:
    if name.startswith("__") or not SEARCH.find_library():
        raise AttributeError(f"lit.util.{name} is not part of what e2elit offers to configuration files")
    return getattr(e2elit_library.use_real_util(), name)


class StubSYCLImports:
    """Stubs lit.llvm and format while a SYCL site file is evaluated, so that it needs no installed lit."""

    def __enter__(self) -> None:
        self.earlier = {name: sys.modules.pop(name, None) for name in ("lit.llvm", "format")}
        _register("lit.llvm", initialize=lambda lit_config, config: None, llvm_config=None)
        _register("format", SYCLEndToEndTest=e2elit_formats.SYCLEndToEndTest)

    def __exit__(self, *exception: object) -> None:
        delattr(sys.modules["lit"], "llvm")
        for name, module in self.earlier.items():
            del sys.modules[name]
            if module:
                _register(name, module)


class LibraryFinder:
    """Imports each module of lit that has no stand-in from the real library."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, member = name.rpartition(".")
        if name == "lit.llvm":
            return _llvm_spec()
        if package != "lit":
            return None
        library = SEARCH.find_library()
        if not library:
            loader: Any = _PlaceholderLoader()
            return ModuleSpec(name, loader) if member in PER_TEST_MODULES else None
        spec = PathFinder.find_spec(name, [library])
        if spec and spec.origin and member in PER_TEST_MODULES:
            spec.loader = _WatchingLoader(name, spec.origin)
        if spec and member != "BooleanExpression":  # which every SYCL suite imports, and which needs nothing
            e2elit_library.use_real_util()
        return spec


def _llvm_spec() -> ModuleSpec | None:
    folder = SEARCH.package_with("llvm", "subst.py")
    if not folder:
        raise ImportError(f"lit.llvm is LLVM's own library and was not found: {e2elit_library.HOW_TO_GET}")
    return PathFinder.find_spec("lit.llvm", [folder])


class _WatchingLoader(SourceFileLoader):
    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        e2elit_library.watch(module)


class _PlaceholderLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        SEARCH.has_placeholders = True
        vars(module).update(__getattr__=_placeholder, kIsWindows=os.name == "nt", is_placeholder=True)
        e2elit_library.watch(module)


FINDER = LibraryFinder()
