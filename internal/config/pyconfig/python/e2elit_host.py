"""Evaluates configuration files for e2elit: one JSON request a line in, one reply a line out."""

from __future__ import annotations

import contextlib
import copy
import io
import json
import os
import sys
import tempfile
import threading
import types
from typing import IO, Any

import e2elit_library
import e2elit_modules
import e2elit_transfer
from e2elit_config import Fatal, LitConfig, Refusal, TestingConfig


class Channel:
    """The pipes to and from e2elit."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests = requests
        self.replies = replies
        self.lock = threading.Lock()  # a file may run its probes in threads

    def receive(self) -> Any:
        """Returns None at the end of the input."""
        return json.loads(self.requests.readline() or "null", object_hook=e2elit_transfer.decode_tagged)

    def send(self, reply: dict[str, Any]) -> None:
        self.replies.write(json.dumps(reply).encode() + b"\n")
        self.replies.flush()

    def call(self, program: dict[str, Any]) -> Any:
        """Has e2elit run a program in the middle of a request."""
        with self.lock:
            self.send({"call": program})
            return self.receive()


class Host:
    """Each public method is a request. A handle is a position in self.configs.

    Modules that only some requests need are imported there, because compiling them slows every start.
    """

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.lit_config = LitConfig({})
        self.configs: list[TestingConfig] = []
        self.tests: Any = None  # an e2elit_tests.Tests, once a format needs Python

    def start(self, settings: dict[str, Any], lit_version: list[int]) -> dict[str, Any]:
        self.lit_config = LitConfig(settings)
        self.tests = None
        e2elit_modules.install(lit_version)
        return {}

    def create(
        self, data: dict[str, Any], attributes: dict[str, Any], params: dict[str, str], base: int
    ) -> dict[str, Any]:
        config = self.configs[base] if base >= 0 else TestingConfig()
        e2elit_transfer.fill(config, data, attributes)
        self.lit_config.params = {**params, **self.lit_config.params}
        return self._store(config)

    def load(self, base: int, path: str, site: bool) -> dict[str, Any]:
        if getattr(self.configs[base], "e2elit_open_features", None):
            import e2elit_saved

            config = e2elit_saved.load(self.configs[base], path, self.lit_config)
            return {**self._store(config), "config": e2elit_transfer.describe(config)}
        config = self.configs[base] if site else copy.deepcopy(self.configs[base])
        e2elit_library.SEARCH.config = config
        e2elit_library.SEARCH.file = path
        with open(path, "rb") as file:
            sycl_site = site and b"SYCLEndToEndTest" in file.read()
        with e2elit_modules.StubSYCLImports() if sycl_site else contextlib.nullcontext():
            config.load_from_path(path, self.lit_config)
        values = e2elit_transfer.site_values(config) if site else {}
        return {**self._store(config), "config": e2elit_transfer.describe(config), "values": values}

    def suite_file(self, path: str, base: int, setup: dict[str, Any], keep: bool, **seed: Any) -> dict[str, Any]:
        import e2elit_sycl

        copied = self._store(copy.deepcopy(self.configs[base]) if base >= 0 else TestingConfig())
        config: Any = self.configs[self.create(base=copied["handle"], **seed)["handle"]]
        file = e2elit_sycl.SuiteFile(path, self.lit_config, self.channel.call)
        reply: dict[str, Any] = {"suite": {}}
        try:
            reply = {**copied, **file.evaluate(config, base >= 0, setup, keep)}
        except BaseException as error:
            reply["failure"] = describe_error(error, path)
        with contextlib.suppress(AttributeError):  # the file may have replaced it with anything
            reply["suite"]["environment"] = {str(name): str(value) for name, value in config.environment.items()}
        return reply

    def groups(self, base: int, source_root: str, exec_root: str, name: str, paths: list[str]) -> dict[str, Any]:
        config: Any = self.configs[base]
        suite = types.SimpleNamespace(name=name, source_root=source_root, exec_root=exec_root, config=config)
        groups = [config.parallelism_group(_Test(suite, path)) for path in paths]
        return {"test_groups": ["" if group is None else str(group) for group in groups]}

    def prepare_format(self, path: str, base: int, root: int, suite: dict[str, str]) -> dict[str, Any]:
        import e2elit_tests

        self.tests = self.tests or e2elit_tests.Tests(self.lit_config)
        return {"format": self.tests.prepare(self.configs[base], self.configs[root], path, suite)}

    def find_tests(self, folder: int, path: str, is_file: bool) -> dict[str, Any]:
        return {"tests": self.tests.find(folder, path, is_file)}

    def start_worker(self, folder: str) -> dict[str, Any]:
        import e2elit_worker

        private = (self.channel.requests.fileno(), self.channel.replies.fileno())
        return {"supervisor": e2elit_worker.start(self.tests, folder, private)}

    def config_map(self) -> dict[str, Any]:
        import ast

        text = self.lit_config.params["config_map"]
        try:
            mapping = {str(source): str(target) for source, target in ast.literal_eval(text).items()}
        except (ValueError, SyntaxError, AttributeError):
            raise Fatal("", f"config_map must be a dictionary of paths, in JSON or Python, not {text!r:.100}") from None
        self.lit_config.params["config_map"] = mapping
        return {"values": mapping}

    def _store(self, config: TestingConfig) -> dict[str, Any]:
        self.configs.append(config)
        return {"handle": len(self.configs) - 1}

    def _shared(self) -> dict[str, Any]:
        """Returns what a file may have changed for the whole run."""
        groups = {str(name): size for name, size in self.lit_config.parallelism_groups.items() if size is not None}
        for name, size in groups.items():
            if not isinstance(size, int) or size < 1:
                raise ValueError(f"parallelism_groups[{name!r}] must be None or a positive integer, not {size!r}")
        return {"shared": {"groups": groups, **e2elit_transfer.describe_run(self.lit_config)}}


class _Test:
    """What a parallelism_group function may ask of a test."""

    def __init__(self, suite: Any, path: str) -> None:
        self.suite = suite
        self.config = suite.config
        self.path_in_suite = tuple(path.split("/"))
        self.file_path = None

    def getFullName(self) -> str:
        return f"{self.suite.name} :: {'/'.join(self.path_in_suite)}"

    def getSourcePath(self) -> str:
        return str(os.path.join(self.suite.source_root, *self.path_in_suite))

    getFilePath = getSourcePath

    def getExecPath(self) -> str:
        return str(os.path.join(self.suite.exec_root, *self.path_in_suite))


def describe_error(error: BaseException, path: str) -> dict[str, Any]:
    """Names the innermost line of a configuration file, and where the error arose if that is elsewhere."""
    import traceback  # slow to load, and rarely needed

    if isinstance(error, Fatal):
        return {"origin": error.origin, "text": error.text, "deliberate": isinstance(error, Refusal)}
    if isinstance(error, SyntaxError) and error.filename:
        return {"origin": f"{error.filename}:{error.lineno}", "text": f"{type(error).__name__}: {error.msg}"}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    in_configs = [frame for frame in frames if frame.filename.endswith((".cfg", ".cfg.py"))] or frames
    text = f"{type(error).__name__}: {error}".rstrip(": ")
    if not in_configs:
        return {"origin": path, "text": text}
    if in_configs[-1].line:
        text += f"\n    {in_configs[-1].line}"
    if frames[-1] is not in_configs[-1]:
        text += f"\n  raised at {frames[-1].filename}:{frames[-1].lineno}"
    return {"origin": f"{in_configs[-1].filename}:{in_configs[-1].lineno}", "text": text}


def handle_request(host: Host, request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {**getattr(host, request.pop("op"))(**request), **host._shared()}
    except BaseException as error:  # a config may raise anything, sys.exit(1) included
        return {"failure": describe_error(error, request.get("path", ""))}


def main() -> None:
    # The standard streams are for the configuration files and their children; requests use private copies.
    channel = Channel(open(os.dup(0), "rb"), open(os.dup(1), "wb"))
    printed = tempfile.TemporaryFile(buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(printed.fileno(), 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # on Windows it has a code page
    host = Host(channel)
    channel.send({})  # tells e2elit that requests will not end up in the buffer of sys.stdin
    for request in iter(channel.receive, None):
        reply = handle_request(host, request)
        for stream in (sys.__stdout__, sys.stdout):
            if stream and not stream.closed:
                stream.flush()
        printed.seek(0)
        reply["printed"] = (printed.read() or b"").decode(errors="replace")
        printed.seek(0)
        printed.truncate()
        reply["messages"] = host.lit_config.messages
        host.lit_config.messages = []
        channel.send(reply)
