"""Makes `import lit` give our stand-ins, and `lit.llvm` LLVM's own library."""

from __future__ import annotations

import glob
import importlib
import importlib.machinery
import os
import sys
import types
from typing import Any, Iterator, NoReturn, Sequence

import e2elit_config
import e2elit_formats
import e2elit_util

# Custom formats import these. They hold placeholders, so that such a suite loads and is then refused by name.
PER_TEST_MODULES = ("Test", "TestRunner", "BooleanExpression", "ShUtil", "ShCommands", "LitTestCase")

# Where the lit package lies below a folder of an LLVM checkout, an LLVM package or a Python prefix.
LIT_LOCATIONS = (
    "lit",
    "utils/lit/lit",
    "llvm/utils/lit/lit",
    "build/utils/lit/lit",
    "lib/python3*/*-packages/lit",
    "Lib/site-packages/lit",
)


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
    raise TypeError(f"{name} is internal to lit, and not part of what e2elit offers to configuration files")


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
    version = ".".join(map(str, lit_version))
    _register(
        "lit", __path__=[], __versioninfo__=tuple(lit_version), __version__=version, __getattr__=_load_llvm_on_use
    )
    _register("lit.util", e2elit_util)
    _register("lit.formats", e2elit_formats, __path__=[])
    for name in ("base", "shtest", "googletest"):
        _register(f"lit.formats.{name}", e2elit_formats)
    for name in ("TestingConfig", "LitConfig"):
        _register(f"lit.{name}", e2elit_config)
    for name in PER_TEST_MODULES:
        _register(f"lit.{name}", __getattr__=_placeholder, kIsWindows=os.name == "nt")
    sys.meta_path.insert(0, LLVM_FINDER)


def _load_llvm_on_use(name: str) -> types.ModuleType:
    if name != "llvm":
        raise AttributeError(f"lit.{name} is not part of what e2elit offers to configuration files")
    return importlib.import_module("lit.llvm")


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


class LLVMFinder:
    """Looks for lit.llvm when a configuration first imports it."""

    def __init__(self) -> None:
        self.config: object = None  # the one being evaluated, and its file
        self.file = ""

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if name != "lit.llvm":
            return None
        for folder in self._folders():
            for location in LIT_LOCATIONS:
                for found in glob.glob(os.path.join(glob.escape(folder), location, "llvm", "subst.py")):
                    return importlib.machinery.PathFinder.find_spec(name, [os.path.dirname(os.path.dirname(found))])
        raise ImportError(
            "lit.llvm is LLVM's own library and was not found: install lit, "
            "or put llvm/utils/lit of a checkout on PYTHONPATH"
        )

    def _folders(self) -> Iterator[str]:
        """A checkout goes first, because its tests are written for its own lit.llvm."""
        source = getattr(self.config, "llvm_src_root", None)
        if source:
            yield str(source)
        yield from _parent_folders(os.path.abspath(self.file))
        yield from sys.path
        # A SYCL suite knows the lit that CMake was given, and its toolchain.
        given, toolchain = (str(getattr(self.config, name, "")) for name in ("lit_tools_dir", "dpcpp_root_dir"))
        if toolchain:
            yield from (given, os.path.dirname(given), toolchain)
        for name in ("lit", "llvm-lit", "FileCheck"):
            program = e2elit_util.which(name)
            if program:
                yield from list(_parent_folders(os.path.realpath(program)))[:2]
        if "CONDA_PREFIX" in os.environ:
            yield os.environ["CONDA_PREFIX"]
        yield from sorted(glob.glob("/usr/lib/llvm-[0-9][0-9]"), reverse=True)  # Debian's llvm-N-tools


def _parent_folders(path: str) -> Iterator[str]:
    while os.path.dirname(path) != path:
        path = os.path.dirname(path)
        yield path


LLVM_FINDER = LLVMFinder()
