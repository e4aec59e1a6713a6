"""Stand-ins for lit's test formats. As they are, they only carry settings, and e2elit runs the tests.

A subclass that changes their behaviour is run in Python. What it inherits is then done by the real lit's classes.
"""

from __future__ import annotations

import importlib
import os
import shlex
import sys
from typing import Any, Sequence

import e2elit_library

DISCOVERY_HOOKS = ("getTestsInDirectory", "getTestsForPath")
HOOKS = ("execute", *DISCOVERY_HOOKS)
GOOGLETEST_HOOKS = ("get_num_tests", "prepareCmd", "getGTestTests", "maybeAddPythonToCmd")


def _inherited(module: str, owner: str, name: str) -> Any:
    """Returns a method that calls the one of the real lit."""

    def method(*args: Any, **kwargs: Any) -> Any:
        return getattr(getattr(e2elit_library.hidden_module(f"formats.{module}"), owner), name)(*args, **kwargs)

    vars(method)["is_inherited"] = True
    return method


class TestFormat:
    getTestsForPath = _inherited("base", "TestFormat", "getTestsForPath")


class FileBasedTest(TestFormat):
    getTestsForPath = _inherited("base", "FileBasedTest", "getTestsForPath")
    getTestsInDirectory = _inherited("base", "FileBasedTest", "getTestsInDirectory")


class ExecutableTest(FileBasedTest):
    execute = _inherited("base", "ExecutableTest", "execute")


class ShTest(FileBasedTest):
    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Sequence[Any] = (),
        preamble_commands: Sequence[str] = (),
        force_execute_external: bool = False,  # lit 23 wants it beside execute_external; alone it does nothing
    ) -> None:
        self.execute_external = execute_external
        self.extra_substitutions = list(extra_substitutions)
        self.preamble_commands = list(preamble_commands)

    execute = _inherited("shtest", "ShTest", "execute")


class SYCLEndToEndTest(ShTest):
    """When it has to run in Python, the class in the suite's format.py becomes its base."""


class GoogleTest(TestFormat):
    def __init__(
        self, test_sub_dirs: object, test_suffix: object, run_under: Any = (), test_prefix: str | None = None
    ) -> None:
        self.test_sub_dirs = str(test_sub_dirs).split(";")
        self.test_suffixes = {f"{test_suffix}{'.exe' if os.name == 'nt' else ''}", f"{test_suffix}.py"}
        self.test_prefixes = {test_prefix} if test_prefix else None
        self.run_under = run_under
        self.seen_executables: set[str] = set()

    getTestsInDirectory = _inherited("googletest", "GoogleTest", "getTestsInDirectory")
    execute = _inherited("googletest", "GoogleTest", "execute")
    get_num_tests = _inherited("googletest", "GoogleTest", "get_num_tests")
    prepareCmd = _inherited("googletest", "GoogleTest", "prepareCmd")
    # Older versions have these two.
    getGTestTests = _inherited("googletest", "GoogleTest", "getGTestTests")
    maybeAddPythonToCmd = _inherited("googletest", "GoogleTest", "maybeAddPythonToCmd")


class OneCommandPerFileTest(TestFormat):
    """A format that only older versions of lit have."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if e2elit_library.SEARCH.find_library():
            _inherited("base", "OneCommandPerFileTest", "__init__")(self, *args, **kwargs)

    getTestsInDirectory = _inherited("base", "OneCommandPerFileTest", "getTestsInDirectory")
    createTempInput = _inherited("base", "OneCommandPerFileTest", "createTempInput")
    execute = _inherited("base", "OneCommandPerFileTest", "execute")


KINDS = {ShTest: "shtest", ExecutableTest: "executable", SYCLEndToEndTest: "sycl", GoogleTest: "googletest"}


def _overrides(test_format: object, hooks: Sequence[str]) -> bool:
    methods = [getattr(test_format, hook) for hook in hooks if hasattr(test_format, hook)]
    return not all(hasattr(method, "is_inherited") for method in methods)


def is_sycl(test_format: object) -> bool:
    """It goes by the name, because a configuration may import the suite's format.py."""
    return any(base.__name__ == "SYCLEndToEndTest" for base in type(test_format).__mro__)


def is_sycl_subclass(test_format: object) -> bool:
    kind = type(test_format)
    return kind is not SYCLEndToEndTest and any(base.__name__ == "SYCLEndToEndTest" for base in kind.__mro__[1:])


def kind_of(test_format: object) -> str:
    if test_format is None:
        return ""
    return next((KINDS[base] for base in type(test_format).__mro__ if base in KINDS), "other")


def is_custom(test_format: object) -> bool:
    """Whether it behaves in a way that only Python knows."""
    if type(test_format) is SYCLEndToEndTest:  # whose hooks may be those of format.py by now
        return any(callable(value) for value in vars(test_format).values())
    hooks = HOOKS + GOOGLETEST_HOOKS if isinstance(test_format, GoogleTest) else HOOKS
    return kind_of(test_format) == "other" or is_sycl(test_format) or _overrides(test_format, hooks)


def finds_own_tests(test_format: object) -> bool:
    """Whether its tests may be other than the files with one of the suffixes."""
    return not isinstance(test_format, FileBasedTest) or _overrides(test_format, DISCOVERY_HOOKS)


def describe_googletest(test_format: GoogleTest) -> dict[str, Any]:
    run_under = test_format.run_under or ()
    return {
        "folders": [str(folder) for folder in test_format.test_sub_dirs],
        "suffixes": sorted(map(str, test_format.test_suffixes)),
        "prefixes": sorted(map(str, test_format.test_prefixes or ())),
        "run_under": shlex.split(run_under) if isinstance(run_under, str) else [str(word) for word in run_under],
        "python": sys.executable,
    }


def use_suite_format(folder: str) -> None:
    """Makes the SYCL stand-in inherit from the class in a suite's format.py."""
    path = os.path.join(folder, "format.py")
    if getattr(sys.modules.get("format"), "__file__", None) != path:
        sys.modules.pop("format", None)
        sys.path.insert(0, folder)
    SYCLEndToEndTest.__bases__ = (vars(importlib.import_module("format"))["SYCLEndToEndTest"],)
