"""Finds the real lit's library, and loads its modules beside our stand-ins."""

from __future__ import annotations

import glob
import importlib
import os
import sys
import types
from typing import Any, Iterator

import e2elit_util

# Where the lit package lies below a folder of an LLVM checkout, an LLVM package or a Python prefix.
LIT_LOCATIONS = (
    "lit",
    "utils/lit/lit",
    "llvm/utils/lit/lit",
    "build/utils/lit/lit",
    "lib/python3*/*-packages/lit",
    "Lib/site-packages/lit",
)

VARIABLE = "E2ELIT_LIT"
HOW_TO_GET = f"install lit (pip install lit), or set {VARIABLE} to llvm/utils/lit of a checkout"

# The modules that our stand-ins hide are loaded as members of this package.
HIDDEN = "e2elit_real_lit"


class Search:
    """Looks for lit on behalf of the configuration that is being evaluated."""

    def __init__(self) -> None:
        self.config: object = None
        self.file = ""
        self.library: str | None = None  # one run has one, since its modules refer to each other
        self.has_placeholders = False

    def package_with(self, *member: str) -> str | None:
        for folder in self._folders():
            for location in LIT_LOCATIONS:
                for found in glob.glob(os.path.join(glob.escape(folder), location)):
                    if os.path.isfile(os.path.join(found, *member)):
                        return found
        return None

    def find_library(self) -> str | None:
        if not self.library and not self.has_placeholders:
            self.library = self.package_with("TestRunner.py")
        return self.library

    def _folders(self) -> Iterator[str]:
        """A checkout goes first, because its tests are written for its own lit."""
        if os.environ.get(VARIABLE):
            yield os.path.abspath(os.environ[VARIABLE])
            return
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


SEARCH = Search()


def hidden_module(name: str) -> Any:
    """Returns the library's own module, such as formats.shtest, in place of which `import lit` gives a stand-in."""
    if HIDDEN not in sys.modules:
        folder = SEARCH.find_library()
        if not folder:
            raise ImportError(f"lit.{name} needs lit's own library, which was not found: {HOW_TO_GET}")
        # Their __init__.py files are passed over, because they would import the stand-ins.
        for package, path in ((HIDDEN, folder), (f"{HIDDEN}.formats", os.path.join(folder, "formats"))):
            sys.modules[package] = types.ModuleType(package)
            sys.modules[package].__path__ = [path]
    return importlib.import_module(f"{HIDDEN}.{name}")


def use_real_util() -> Any:
    """Makes lit.util the library's, which lit.TestRunner needs. It keeps the names that only other versions have."""
    util = hidden_module("util")
    for name, value in vars(e2elit_util).items():
        if not name.startswith("__"):
            vars(util).setdefault(name, value)
    sys.modules["lit.util"] = vars(sys.modules["lit"])["util"] = util
    return util


_watched: dict[Any, dict[str, Any]] = {}  # the members of each module and class, as they were loaded


def watch(module: types.ModuleType) -> None:
    """Notes the members of a module that executes tests, and those of its classes."""
    classes = [value for value in vars(module).values() if type(value) is type and value.__module__ == module.__name__]
    for owner in (module, *classes):
        _watched[owner] = dict(vars(owner))


def _patches() -> dict[tuple[int, str, int], object]:
    """Returns each replacement of a watched member. A placeholder has no members, so there any name counts."""
    found = {}
    for owner, original in _watched.items():
        is_placeholder = "is_placeholder" in original
        for name, value in vars(owner).items():
            if value is not original.get(name, None if is_placeholder else value):
                found[id(owner), name, id(value)] = value
    return found


_patching_modules: set[str] = set()


class PatchDetector:
    """Tells whether one configuration file has replaced a part of lit."""

    def __init__(self) -> None:
        self.earlier_patches = _patches()
        self.earlier_modules = set(sys.modules)

    def has_patched(self, code: types.CodeType) -> bool:
        """Python runs a module only once, so a later file that imports the same helper changes nothing, but counts."""
        new = [value for key, value in _patches().items() if key not in self.earlier_patches]
        if new:
            suspects = (set(sys.modules) - self.earlier_modules) | {getattr(value, "__module__", "") for value in new}
            _patching_modules.update(name for name in suspects if _is_users_module(name))
        return bool(new) or not _patching_modules.isdisjoint(code.co_names)


def _is_users_module(name: str) -> bool:
    if str(name).split(".")[0] in ("lit", HIDDEN):
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    return bool(file) and not str(file).startswith(os.path.dirname(os.__file__))
