"""The objects that a configuration file knows as `config` and `lit_config`."""

from __future__ import annotations

import codecs
import contextlib
import os
import sys
from typing import Any, Iterator, NoReturn, Sequence

import e2elit_formats
import e2elit_ignored
import e2elit_library
import e2elit_util

LEVELS = ("fatal", "error", "warning", "note", "debug")


class Fatal(SystemExit):
    """Ends the evaluation. A config's `except Exception` must not catch it."""

    def __init__(self, origin: str, text: str) -> None:
        super().__init__(2)
        self.origin = origin
        self.text = text


class Refusal(Fatal):
    """The file has called lit_config.fatal."""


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

    def replace(self, *args: Any) -> str:
        """lit.TestRunner doubles the backslashes of other values with this method."""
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
    _patched_by = ""  # the file that has replaced a part of lit, if one has on the way to this configuration
    _recursion_limit: int | None = None
    _timeout: int | None = None  # what a file has set
    _default_timeout = 0  # from e2elit.toml or the profile
    _run_timeout: int | None = None  # from --timeout or lit_config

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
        return next(limit for limit in (self._timeout, self._run_timeout, self._default_timeout) if limit is not None)

    @maxIndividualTestTime.setter
    def maxIndividualTestTime(self, seconds: int | None) -> None:
        self._timeout = None if seconds is None else _checked_timeout(seconds)

    def load_from_path(self, path: str, lit_config: LitConfig) -> None:
        names = {"config": self, "lit_config": lit_config, "__file__": path, "__name__": "lit.TestingConfig"}
        names.update(os=os, sys=sys, SubstituteCaptures=SubstituteCaptures, TestingConfig=TestingConfig)
        code = compile(read_source(path), path, "exec", dont_inherit=True)
        self._run_timeout = lit_config.timeout if lit_config.forced_timeout is None else lit_config.forced_timeout
        detector = e2elit_library.PatchDetector()
        with self._report_what_has_no_effect(path, lit_config):
            try:
                exec(code, names)
            except SystemExit as exit_request:
                if exit_request.args:  # a bare sys.exit() ends just this file
                    raise
        if detector.has_patched(code):
            self._patched_by = self._patched_by or path
        self._normalize_types(lit_config)

    @contextlib.contextmanager
    def _report_what_has_no_effect(self, path: str, lit_config: LitConfig) -> Iterator[None]:
        is_local = ".local." in os.path.basename(path)
        before = e2elit_ignored.snapshot(self, lit_config, is_local)
        own_timeout_before = self._timeout
        run_timeout_before = lit_config.timeout
        first_message = len(lit_config.messages)

        def report(level: str, text: str) -> None:
            # A file that this one has loaded may have made the change, and has then reported it.
            if all(message["text"] != text for message in lit_config.messages[first_message:]):
                lit_config._report(level, os.path.abspath(path), text)

        yield
        for warning in e2elit_ignored.warnings(before, e2elit_ignored.snapshot(self, lit_config, is_local)):
            report("warning", warning)
        if lit_config.timeout != run_timeout_before and self._timeout not in (None, lit_config.timeout):
            report("warning", "config.maxIndividualTestTime is set, and wins here over lit_config's")
        forced = lit_config.forced_timeout
        if forced is not None and self._timeout not in (None, 0, own_timeout_before, forced):
            report("note", f"it asks for a timeout of {self._timeout} seconds, but --timeout makes it {forced}")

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
        self.pass_env: list[str] = []
        self.config_prefix = "lit"
        self.diagnostic_level = "note"
        self.debug = False
        self.maxRetriesPerTest: int | None = None
        self.isWindows = os.name == "nt"
        self.parallelism_groups: dict[Any, Any] = {}
        self.test_updaters: list[Any] = []
        self.maxIndividualTestTimeIsSupported = (True, "")
        self.messages: list[dict[str, Any]] = []
        self.numErrors = self.numWarnings = 0
        self.reported_errors = 0
        self.timeout: int | None = None  # what a file has set
        self.forced_timeout: int | None = None
        self.noExecute = self.update_tests = self.per_test_coverage = False
        self.useValgrind = self.valgrindLeakCheck = False
        self.valgrindArgs: list[str] = []
        self.valgrindUserArgs: list[str] = []
        self.bashPath: str | None = None
        self._command_outputs: dict[str, Any] = {}
        vars(self).update(settings)

        self.suffixes = ["cfg.py", "cfg"]
        self.config_names = [f"{self.config_prefix}.{suffix}" for suffix in self.suffixes]
        self.site_config_names = [f"{self.config_prefix}.site.{suffix}" for suffix in self.suffixes]
        self.local_config_names = [f"{self.config_prefix}.local.{suffix}" for suffix in self.suffixes]
        # lit had these two before version 22.
        self.quiet = self.diagnostic_level == "error"
        self.echo_all_commands = False

    @property
    def maxIndividualTestTime(self) -> int:
        return (self.forced_timeout or 0) if self.timeout is None else self.timeout

    @maxIndividualTestTime.setter
    def maxIndividualTestTime(self, seconds: int) -> None:
        self.timeout = _checked_timeout(seconds)

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        self.dbg(f"load_config from {path!r}")
        path = os.fspath(path)
        if os.path.basename(path) == "lit.cfg.py" and is_sycl_source(os.path.dirname(path)):
            # That file is evaluated later, once e2elit has found the toolchain that the site file names.
            config.test_source_root = os.path.dirname(path)
            config.test_format = e2elit_formats.SYCLEndToEndTest()
        else:
            config.load_from_path(path, self)
        return config

    def substitute(self, string: str) -> str:
        try:
            return string % self.params
        except KeyError as missing:
            name = missing.args[0]
            raise Fatal(_caller(), f"the parameter {name!r} is needed; give --param={name}=VALUE") from None

    def run_command_cached(self, cmd: str | Sequence[str], allow_failure: bool = False, **kwargs: Any) -> Any:
        """Returns a command's output, running it only once. The further arguments are those of subprocess.run."""
        import subprocess  # slow to load, and rarely needed

        key = repr((cmd, sorted(kwargs.items())))
        if key not in self._command_outputs:
            try:
                self._command_outputs[key] = subprocess.check_output(cmd, **{"stderr": subprocess.PIPE, **kwargs})
            except (OSError, subprocess.CalledProcessError) as error:
                self._command_outputs[key] = error
        output = self._command_outputs[key]
        if not isinstance(output, Exception):
            return output
        if allow_failure:
            return None
        printed = e2elit_util.to_string(getattr(output, "stderr", None) or "")
        raise Fatal(_caller(), f"cannot run {cmd!r}: {output}\n{printed}".rstrip())

    def getBashPath(self) -> str:
        if self.bashPath is not None:
            return self.bashPath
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
        self.reported_errors += 1
        self._report("error", _caller(), message)

    def fatal(self, message: object) -> NoReturn:
        raise Refusal(_caller(), str(message))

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
