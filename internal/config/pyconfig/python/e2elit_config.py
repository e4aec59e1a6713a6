"""The objects that a configuration file knows as `config` and `lit_config`."""

from __future__ import annotations

import codecs
import os
import sys
from typing import Any, NoReturn, Sequence

import e2elit_formats
import e2elit_util

LEVELS = ("fatal", "error", "warning", "note", "debug")


class Fatal(SystemExit):
    """Ends the evaluation. A config's `except Exception` must not catch it."""

    def __init__(self, origin: str, text: str) -> None:
        super().__init__(2)
        self.origin = origin
        self.text = text


def read_source(path: str) -> bytes:
    """Leaves the decoding to Python, which takes any line ends and a UTF-8 byte order mark, but not UTF-16."""
    with open(path, "rb") as file:
        source = file.read()
    has_wide_newline = b"\0\n" in source or b"\n\0" in source
    if has_wide_newline or source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Fatal(path, "the file is saved as UTF-16, which Python cannot read; save it as UTF-8")
    return source


class SubstituteCaptures(str):
    """A substitution's value in which \\1 stands for a group of its key."""

    __slots__ = ()

    @property
    def substitution(self) -> str:
        return str(self)


def is_sycl_source(folder: str) -> bool:
    try:
        with open(os.path.join(folder, "format.py"), "rb") as file:
            return b"class SYCLEndToEndTest" in file.read()
    except OSError:
        return False


class TestingConfig:
    """Its attributes come from e2elit, which holds the defaults."""

    parent: TestingConfig | None = None
    test_format: Any = None
    test_source_root: str | None = None
    _recursion_limit: int | None = None
    _timeout: int | None = None

    @property
    def root(self) -> TestingConfig:
        return self.parent.root if self.parent else self

    @property
    def recursiveExpansionLimit(self) -> int | None:
        return self._recursion_limit

    @recursiveExpansionLimit.setter
    def recursiveExpansionLimit(self, limit: int | None) -> None:
        if limit is not None and (not isinstance(limit, int) or limit < 0):
            raise ValueError(f"recursiveExpansionLimit must be None or a non-negative integer, not {limit!r}")
        self._recursion_limit = limit

    @property
    def maxIndividualTestTime(self) -> int:
        return self._timeout or 0

    @maxIndividualTestTime.setter
    def maxIndividualTestTime(self, seconds: int | None) -> None:
        self._timeout = None if seconds is None else _checked_timeout(seconds)

    def load_from_path(self, path: str, lit_config: LitConfig) -> None:
        if os.path.basename(path) == "lit.cfg.py" and is_sycl_source(os.path.dirname(path)):
            # The native profile takes this file's place.
            self.test_source_root = os.path.dirname(path)
            self.test_format = e2elit_formats.SYCLEndToEndTest()
            return
        names = {"config": self, "lit_config": lit_config, "__file__": path, "__name__": "lit.TestingConfig"}
        names.update(os=os, sys=sys, SubstituteCaptures=SubstituteCaptures, TestingConfig=TestingConfig)
        code = compile(read_source(path), path, "exec", dont_inherit=True)
        try:
            exec(code, names)
        except SystemExit as exit_request:
            if exit_request.args:  # a bare sys.exit() ends just this file
                raise
        self._normalize_types(lit_config)

    def _normalize_types(self, lit_config: LitConfig) -> None:
        """Gives the attributes the types that the next file expects."""
        kinds = {"name": str, "suffixes": set, "excludes": set, "environment": dict, "substitutions": list}
        for name, kind in kinds.items():
            setattr(self, name, kind(getattr(self, name)))
        if lit_config.maxRetriesPerTest is not None and getattr(self, "test_retry_attempts", None) is None:
            self.test_retry_attempts = lit_config.maxRetriesPerTest


class LitConfig:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.params: dict[str, Any] = {}
        self.path: list[str] = []
        self.diagnostic_level = "note"
        self.debug = False
        self.maxRetriesPerTest: int | None = None
        self.isWindows = os.name == "nt"
        self.parallelism_groups: dict[Any, Any] = {}
        self.test_updaters: list[Any] = []
        self.maxIndividualTestTimeIsSupported = (True, "")
        self.messages: list[dict[str, Any]] = []
        self.numErrors = self.numWarnings = 0
        self.timeout: int | None = None
        vars(self).update(settings)

    @property
    def maxIndividualTestTime(self) -> int:
        return self.timeout or 0

    @maxIndividualTestTime.setter
    def maxIndividualTestTime(self, seconds: int) -> None:
        self.timeout = _checked_timeout(seconds)

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        self.dbg(f"load_config from {path!r}")
        config.load_from_path(os.fspath(path), self)
        return config

    def substitute(self, string: str) -> str:
        try:
            return string % self.params
        except KeyError as missing:
            name = missing.args[0]
            raise Fatal(_caller(), f"the parameter {name!r} is needed; give --param={name}=VALUE") from None

    def getBashPath(self) -> str:
        return e2elit_util.which("bash", os.pathsep.join([*self.path, os.environ.get("PATH", "")])) or ""

    def getToolsPath(self, dir: str | None, paths: str, tools: Sequence[str]) -> str | None:
        if dir and os.path.isabs(dir) and os.path.isdir(dir):
            paths = dir
        return e2elit_util.whichTools(tools, paths)

    def diagnostic_level_enabled(self, kind: str) -> bool:
        return self.debug if kind == "debug" else LEVELS.index(kind) <= LEVELS.index(self.diagnostic_level)

    def dbg(self, message: object) -> None:
        self._report("debug", _caller(), message)

    def note(self, message: object) -> None:
        self._report("note", _caller(), message)

    def warning(self, message: object) -> None:
        self.numWarnings += 1
        self._report("warning", _caller(), message)

    def error(self, message: object) -> None:
        self.numErrors += 1
        self._report("error", _caller(), message)

    def fatal(self, message: object) -> NoReturn:
        raise Fatal(_caller(), str(message))

    def _report(self, level: str, origin: str, message: object) -> None:
        self.messages.append({"level": LEVELS.index(level), "origin": origin, "text": str(message)})


def _checked_timeout(seconds: object) -> int:
    if not isinstance(seconds, int) or seconds < 0:
        raise ValueError(f"maxIndividualTestTime must be a non-negative integer, not {seconds!r}")
    return int(seconds)


def _caller() -> str:
    """Returns the position of the call to the function that calls this one."""
    frame = sys._getframe(2)
    return f"{os.path.abspath(frame.f_code.co_filename)}:{frame.f_lineno}"
