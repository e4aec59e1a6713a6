"""Evaluates the lit.cfg.py of intel/llvm's suite, doing first what its site file would."""

from __future__ import annotations

import contextlib
import copy
import importlib
import importlib.util
import os
import re
import sys
import types
from typing import Any, Iterable, Iterator, NoReturn, Set

import e2elit_formats
import e2elit_library
import e2elit_template
import e2elit_transfer
from e2elit_config import LitConfig, Refusal
from e2elit_programs import Call, Programs

ADDED_FEATURE = re.compile(r"""features\.add\(\s*["']([^"'{]+)["']\s*\)""")


class SuiteFile:
    """One evaluation of the file."""

    def __init__(self, path: str, lit_config: LitConfig, call: Call) -> None:
        self.path = path
        self.folder = os.path.dirname(path)
        self.lit_config = lit_config
        self.call = call
        self.decided: set[str] = set()  # the features that the file has removed, and the tools that it has looked for

    def evaluate(self, config: Any, has_site_file: bool, setup: dict[str, Any], keep: bool) -> dict[str, Any]:
        """Unless it is to be kept, or if it fails, an evaluation leaves lit_config and the process as they were."""
        with _undone_unless(keep, self.lit_config), _overriding(self.lit_config.params, setup["params"]):
            os.environ.update(setup["host_environment"])
            earlier_timeout = self.lit_config.timeout
            if not has_site_file:
                e2elit_template.add_site_defaults(config, self.lit_config, self.folder)
            self._initialize_llvm(config, setup["toolchain"]["tool_dirs"])
            features = config.available_features = _TrackedFeatures(config.available_features, self.decided)
            with Programs(config, self.path, self.call, setup["toolchain"]) as programs, _psutil_present():
                given_features = {*config.available_features, *setup["flag_features"]}
                build_features = self._import_expressions(given_features)
                config.load_from_path(self.path, self.lit_config)
            config.available_features = set(config.available_features)
            self.decided |= set(features) - config.available_features
            if setup["keep_timeout"]:
                self.lit_config.timeout = earlier_timeout
            if not e2elit_formats.is_sycl_subclass(config.test_format):
                config.test_format = e2elit_formats.SYCLEndToEndTest()
            return {
                "config": e2elit_transfer.describe(config),
                "values": e2elit_transfer.site_values(config),
                "suite": {
                    "build_features": build_features,
                    "decided_features": sorted(map(str, self.decided)),
                    "probes": self._probes(programs.compiles),
                    **{name: _table(config, name) for name in ("backend_to_target", "target_to_triple")},
                },
            }

    def _initialize_llvm(self, config: Any, tool_dirs: list[str]) -> None:
        e2elit_library.SEARCH.config = config
        e2elit_library.SEARCH.file = self.path
        try:
            llvm = importlib.import_module("lit.llvm")
        except ImportError:
            return  # it matters only if the file imports it too
        llvm.initialize(self.lit_config, config)
        _prefer_our_tools(importlib.import_module("lit.llvm.subst"), config, tool_dirs, self.decided)

    def _import_expressions(self, given_features: set[str]) -> list[str] | None:
        """Returns the build-specific features of E2EExpr.py, where a final * stands for any ending."""
        if self.folder not in sys.path:
            sys.path.append(self.folder)
        for name, module in list(sys.modules.items()):  # they may refer to the objects of an earlier evaluation
            if name == "E2EExpr" or str(vars(module).get("__file__")).startswith(self.folder + os.sep):
                del sys.modules[name]
        if not os.path.isfile(os.path.join(self.folder, "E2EExpr.py")):
            return None
        with _first_on_path(self.folder):
            expression: Any = vars(importlib.import_module("E2EExpr")).get("E2EExpr", object)
        members = vars(expression)  # its base class may be a placeholder, which pretends to have every attribute
        if "check_build_features" in members:
            check = expression.check_build_features

            def check_own_features(names: Iterable[str]) -> None:
                """Those that come from a parameter, or from another version of lit.llvm, are not the file's fault."""
                try:
                    check(set(names) - given_features)
                except ValueError as refusal:
                    raise Refusal(self.path, str(refusal)) from None

            expression.check_build_features = staticmethod(check_own_features)
        if "build_specific_features" not in members:
            return None
        prefixes = members.get("build_specific_feature_prefixes", ())
        return [*sorted(members["build_specific_features"]), *(prefix + "*" for prefix in prefixes)]

    def _probes(self, compiles: list[tuple[int, dict[str, Any]]]) -> list[dict[str, Any]]:
        """Pairs each compile with the first feature that the file adds by name after it, and before the next."""
        with open(self.path, encoding="utf-8", errors="replace") as file:
            lines = file.readlines()
        ends = [line - 1 for line, _ in compiles[1:]] + [len(lines)]
        probes = []
        for (line, compile_call), end in zip(compiles, ends):
            added = ADDED_FEATURE.search("".join(lines[line - 1 : end])) if line else None
            if added:
                probes.append({"feature": added[1], **compile_call})
        return probes


class _TrackedFeatures(Set[str]):
    """Notes what a file removes, so that the profile does not put it back."""

    def __init__(self, names: Iterable[str] = (), removed: set[str] | None = None) -> None:
        super().__init__(names)
        self.removed = set() if removed is None else removed

    def discard(self, name: Any) -> None:
        self.difference_update([name])

    def remove(self, name: str) -> None:
        super().remove(name)
        self.removed.add(name)

    def difference_update(self, *others: Iterable[Any]) -> None:
        names = set().union(*others)
        self.removed |= names
        super().difference_update(names)

    def __isub__(self, names: Any) -> Any:  # type: ignore[misc]
        self.difference_update(names)
        return self


@contextlib.contextmanager
def _psutil_present() -> Iterator[None]:
    """The file sets a timeout only if psutil can be imported, because lit needs that module for it. We do not."""
    if importlib.util.find_spec("psutil"):
        yield
        return

    def refuse(name: str) -> NoReturn:
        raise (AttributeError if name.startswith("__") else ImportError)(f"psutil.{name} needs the real psutil")

    vars(sys.modules.setdefault("psutil", types.ModuleType("psutil")))["__getattr__"] = refuse
    try:
        yield
    finally:
        del sys.modules["psutil"]


def _table(config: Any, name: str) -> dict[str, str]:
    return {str(key): str(value) for key, value in dict(getattr(config, name, {})).items() if value}


def _prefer_our_tools(subst: Any, config: Any, tool_dirs: list[str], sought: set[str]) -> None:
    """Makes lit.llvm search as the profile does, and makes a missing tool fail only the tests that use it."""
    find = vars(subst).setdefault("e2elit_find", subst.FindTool.resolve)
    resolve = vars(subst).setdefault("e2elit_resolve", subst.ToolSubst.resolve)

    def find_in_our_order(tool: Any, llvm_config: Any, dirs: str) -> Any:
        if llvm_config.config is config:
            own = [folder for folder in (dirs or "").split(os.pathsep) if folder and folder not in tool_dirs]
            dirs = os.pathsep.join(own + tool_dirs)
        return find(tool, llvm_config, dirs)

    def resolve_if_present(tool: Any, llvm_config: Any, dirs: str) -> Any:
        if llvm_config.config is config:
            sought.add(tool.key)
            tool.unresolved = "ignore" if tool.unresolved == "fatal" else tool.unresolved
        return resolve(tool, llvm_config, dirs)

    subst.FindTool.resolve = find_in_our_order
    subst.ToolSubst.resolve = resolve_if_present


@contextlib.contextmanager
def _first_on_path(folder: str) -> Iterator[None]:
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


@contextlib.contextmanager
def _overriding(params: dict[str, Any], overrides: dict[str, Any]) -> Iterator[None]:
    """None removes a parameter."""

    def apply(values: dict[str, Any]) -> None:
        for name, value in values.items():
            params.pop(name, None)
            if value is not None:
                params[name] = value

    earlier = {name: params.get(name) for name in overrides}
    apply(overrides)
    try:
        yield
    finally:
        apply(earlier)


@contextlib.contextmanager
def _undone_unless(keep: bool, lit_config: LitConfig) -> Iterator[None]:
    """The messages stay in any case; e2elit decides whether to show them."""
    settings = {name: copy.copy(value) for name, value in vars(lit_config).items() if name != "messages"}
    environment = dict(os.environ)
    directory = os.getcwd()
    succeeded = False
    try:
        yield
        succeeded = True
    finally:
        if not (keep and succeeded):
            vars(lit_config).update(settings)
            os.environ.clear()
            os.environ.update(environment)
            os.chdir(directory)
