"""Finds and executes the tests of formats that are written in Python."""

from __future__ import annotations

import copy
import importlib
import json
import os
import re
import tempfile
from typing import Any

import e2elit_formats
import e2elit_library
from e2elit_config import Fatal, LitConfig, SubstituteCaptures, is_sycl_source

MAX_LOG = 4 << 20  # characters

# See Word in the Go package substitutions.
MARKED_WORD = re.compile("\ufdd1(.*?)\ufdd2", re.DOTALL)
HIDDEN_PERCENT = "\ufdd0"


class Tests:
    """A handle is a position in self.folders or self.found. Workers are forked later, so they know every handle."""

    def __init__(self, lit_config: LitConfig) -> None:
        self.lit_config: Any = lit_config
        self.folders: list[tuple[Any, Any]] = []  # each suite and configuration
        self.found: list[Any] = []
        self.lit_test: Any = None

    def prepare(self, config: Any, root: Any, file: str, suite: dict[str, str]) -> dict[str, Any]:
        e2elit_library.SEARCH.config = config
        e2elit_library.SEARCH.file = file
        reply = {"finds_own_tests": e2elit_formats.finds_own_tests(config.test_format)}
        if not hasattr(os, "fork"):
            return {**reply, "missing": "e2elit cannot run those on this system; use lit for that folder"}
        if not e2elit_library.SEARCH.find_library():
            return {**reply, "missing": f"lit's own library was not found: {e2elit_library.HOW_TO_GET}"}
        importlib.import_module("lit.TestRunner")
        self.lit_test = importlib.import_module("lit.Test")
        if isinstance(config.test_format, e2elit_formats.SYCLEndToEndTest):
            if not is_sycl_source(suite["source_root"]):
                raise Fatal(file, f"{suite['source_root']} has no format.py with the class SYCLEndToEndTest")
            e2elit_formats.use_suite_format(suite["source_root"])
        # Its constructor would only add the times of the last run, which e2elit has read itself.
        lit_suite = object.__new__(self.lit_test.TestSuite)
        vars(lit_suite).update(suite, config=root, test_times={})
        self.folders.append((lit_suite, config))
        return {"finds_own_tests": e2elit_formats.finds_own_tests(config.test_format), "handle": len(self.folders) - 1}

    def find(self, folder: int, path: str, is_file: bool) -> list[dict[str, Any]]:
        suite, config = self.folders[folder]
        find = config.test_format.getTestsForPath if is_file else config.test_format.getTestsInDirectory
        first = len(self.found)
        self.found += find(suite, tuple(path.split("/")) if path else (), self.lit_config, config)
        return [_describe_test(self.found[handle], handle) for handle in range(first, len(self.found))]

    def execute(self, folder: int, handle: int, path: str, marks: dict[str, Any]) -> dict[str, Any]:
        """Runs in a worker."""
        try:
            test = self._fresh_test(folder, handle, path)
            self._mark(test, **marks)
            result = test.config.test_format.execute(test, self.lit_config)
            test.setResult(self.lit_test.Result(*result) if isinstance(result, tuple) else self._checked(result))
            return {**_describe_result(test.result), **self._cases_of(test)}
        except BaseException as error:  # as in lit, that includes sys.exit
            import traceback

            text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
            if isinstance(error, Fatal):
                text += f"{error.origin}: fatal: {error.text}\n"
            log = f"Exception during script execution:\n{text}\n"
            return {"code": "UNRESOLVED", "failed": True, "log": _clipped(log)}

    def _checked(self, result: object) -> object:
        if not isinstance(result, self.lit_test.Result):
            raise TypeError(f"execute must return a lit.Test.Result or a pair of code and output, not {result!r:.200}")
        return result

    def _fresh_test(self, folder: int, handle: int, path: str) -> Any:
        """lit sends each worker a copy of the test, so formats feel free to change it and its configuration."""
        suite, config = self.folders[folder]
        test = _copied(self.found[handle]) if handle >= 0 else self.lit_test.Test(suite, tuple(path.split("/")), config)
        test.config = _copied(test.config)
        test.config.test_format = _copied(test.config.test_format)
        test.config.substitutions = [(key, _quoted(value)) for key, value in test.config.substitutions]
        return test

    def _mark(self, test: Any, timeout: int, variables: list[str] | None, **lists: Any) -> None:
        self.lit_config.timeout = test.config.maxIndividualTestTime = timeout
        for variable in variables or ():
            name, _, value = variable.partition("=")
            os.environ[name] = test.config.environment[name] = value
        tempfile.tempdir = None
        for name, value in lists.items():
            if value:
                setattr(test, name, [*getattr(test, name), *value] if isinstance(value, list) else value)

    def _cases_of(self, test: Any) -> dict[str, Any]:
        """A subclass of GoogleTest leaves a report, which lit turns into tests after the run."""
        if not getattr(test, "gtest_json_file", None):
            return {}
        google_test = e2elit_library.hidden_module("formats.googletest").GoogleTest
        results, _ = google_test.post_process_shard_results([test], [test])
        cases = [
            {
                **_describe_result(case.result),
                "name": ".".join(case.path_in_suite[-2:]),
                "path": "/".join(case.path_in_suite),
            }
            for case in results
            if case is not test
        ]
        return {"cases": cases, "replaced_by_cases": test not in results}


def _describe_test(test: Any, handle: int) -> dict[str, Any]:
    group = test.config.parallelism_group
    group = group(test) if callable(group) else group
    return {
        "handle": handle,
        "path": str(test.getFullName()).split(f"{test.suite.config.name} :: ", 1)[-1],  # a subclass may add to it
        "file": str(test.getFilePath()),
        "group": "" if group is None else str(group),
    }


def _copied(value: Any) -> Any:
    """Copies an object and its plain containers. That is far quicker than a deep copy, and works on anything."""
    duplicate = copy.copy(value)
    vars(duplicate).update(_with_own_containers(vars(value)))
    return duplicate


def _with_own_containers(value: Any) -> Any:
    if type(value) is dict:
        return {key: _with_own_containers(item) for key, item in value.items()}
    if type(value) is list:
        return [_with_own_containers(item) for item in value]
    return set(value) if type(value) is set else value


def _quoted(value: Any) -> Any:
    """The SYCL profile marks the paths that a shell would split. lit needs quotes there."""
    if not isinstance(value, str) or not MARKED_WORD.search(value):
        return value
    text = MARKED_WORD.sub(r'"\1"', value).replace(HIDDEN_PERCENT, "%%")
    return SubstituteCaptures(text) if isinstance(value, SubstituteCaptures) else text


def _describe_result(result: Any) -> dict[str, Any]:
    return {
        "code": str(result.code.name),
        "label": str(result.code.label),
        "failed": bool(result.code.isFailure),
        "log": _clipped(result.output),
        "seconds": None if result.elapsed is None else float(result.elapsed),
        "attempts": int(getattr(result, "attempts", None) or 1),
        "max_attempts": int(getattr(result, "max_allowed_attempts", None) or 1),
        "metrics": [
            {"name": str(name), "text": str(value.format()), "json": json.dumps(value.todata(), sort_keys=True)}
            for name, value in sorted(result.metrics.items())
        ],
        "micro_results": [
            {**_describe_result(micro), "name": str(name)} for name, micro in sorted(result.microResults.items())
        ],
    }


def _clipped(output: object) -> str:
    text = output.decode(errors="replace") if isinstance(output, bytes) else str(output or "")
    if len(text) <= MAX_LOG:
        return text
    return f"{text[: MAX_LOG // 2]}\n[... {len(text) - MAX_LOG} characters cut ...]\n{text[-MAX_LOG // 2 :]}"
