"""Hands a configuration's calls of the compiler and of sycl-ls to e2elit, which can often answer at once.

Everything in the subprocess module goes through Popen, so that is the one name that is replaced.
"""

from __future__ import annotations

import base64
import io
import os
import re
import shlex
import subprocess
import sys
from typing import Any, Callable, Sequence

REAL_POPEN = subprocess.Popen

# A command line with one of these needs a real shell.
SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~\n]")

Call = Callable[["dict[str, Any]"], "dict[str, Any]"]


class Programs:
    """Intercepts during one evaluation."""

    def __init__(self, config: Any, path: str, call: Call, toolchain: dict[str, Any]) -> None:
        self.config = config
        self.path = path
        self.call = call
        self.toolchain = toolchain
        self.start_environment = dict(os.environ)
        self.compiles: list[tuple[int, dict[str, Any]]] = []  # each with its line in the file

    def __enter__(self) -> Programs:
        programs = self

        class Popen(REAL_POPEN):  # type: ignore[type-arg]
            def __new__(cls, args: Any, *positional: Any, **options: Any) -> Any:
                answered = None if positional else programs.intercept(args, options)
                return answered or super().__new__(cls)

        vars(subprocess)["Popen"] = Popen
        return self

    def __exit__(self, *exception: object) -> None:
        vars(subprocess)["Popen"] = REAL_POPEN

    def intercept(self, args: Any, options: dict[str, Any]) -> AnsweredProcess | None:
        """Returns None for a command that Python has to start itself."""
        words = self._words(args, bool(options.get("shell")))
        environment = self._environment(options.get("env"))
        if words and words[0] == self.toolchain["compiler"] and options.get("stdin") in (None, *_NO_FILE):
            request = {"args": words, "env": environment, "dir": os.path.abspath(options.get("cwd") or ".")}
            line = _line_in(self.path)
            return AnsweredProcess(args, options, lambda stdin: self._compile(request, stdin, line))
        listing = self._listing(words, environment)
        return AnsweredProcess(args, options, lambda stdin: listing) if listing else None

    def _words(self, args: Any, shell: bool) -> list[str]:
        """Returns no words for what only a shell understands. A launcher in front of sycl-ls is left out."""
        launcher = str(getattr(self.config, "run_launcher", "") or "").strip()
        if isinstance(args, (str, bytes, os.PathLike)):
            text = os.fsdecode(args).strip()
            if not shell:
                return [text]
            if launcher and text.startswith(launcher + " ") and "sycl-ls" in text:
                text = text[len(launcher) :]
            return self._split(text)
        words = [] if shell else [os.fsdecode(word) for word in args]
        prefix = self._split(launcher)
        is_launched = words[: len(prefix)] == prefix and any("sycl-ls" in word for word in words)
        return words[len(prefix) :] if is_launched else words

    def _split(self, text: str) -> list[str]:
        """Keeps known paths in one piece, because upstream's file does not quote them."""
        marks = {path: f"\ufdd0{index}\ufdd0" for index, path in enumerate(self.toolchain["unsafe_paths"] or ())}
        for path, mark in marks.items():
            text = text.replace(path, mark)
        if SHELL_SYNTAX.search(text):
            return []
        try:
            words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
        except ValueError:
            return []
        for path, mark in marks.items():
            words = [word.replace(mark, path) for word in words]
        return words

    def _environment(self, given: Any) -> dict[str, str]:
        """By default a program gets the tests' environment, with the file's own changes to os.environ."""
        if given is not None:
            return {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
        changed = {name: value for name, value in os.environ.items() if self.start_environment.get(name) != value}
        return {**{str(name): str(value) for name, value in self.config.environment.items()}, **changed}

    def _listing(self, words: list[str], environment: dict[str, str]) -> dict[str, Any] | None:
        verbose = words[-1:] == ["--verbose"]
        command = words[:-1] if verbose else words
        is_by_name = len(command) == 1 and os.path.basename(command[0]) in ("sycl-ls", "sycl-ls.exe")
        if not command or not (is_by_name or command == self._split(self.toolchain["sycl_ls"])):
            return None
        answer = self.call({"list": {"env": environment, "verbose": verbose}})
        return None if answer["unanswered"] else answer

    def _compile(self, request: dict[str, Any], stdin: bytes, line: int) -> dict[str, Any]:
        answer = self.call({"compile": {**request, "stdin": base64.b64encode(stdin).decode()}})
        self.compiles.append((line, {"command": request["args"], "answer": answer}))
        return answer


_NO_FILE = (subprocess.PIPE, subprocess.DEVNULL)


def _line_in(path: str) -> int:
    """Returns the line of the outermost call in a file, or 0."""
    line = 0
    frame: Any = sys._getframe()
    while frame:
        if frame.f_code.co_filename == path:
            line = frame.f_lineno
        frame = frame.f_back
    return line


class _Input(io.BytesIO):
    """Keeps its content after close, and also takes text."""

    def write(self, data: Any) -> int:
        return super().write(data.encode() if isinstance(data, str) else data)

    def close(self) -> None:
        pass


class AnsweredProcess:
    """Behaves like a Popen. With a pipe as its input, it runs once its result is asked for, and otherwise at once."""

    def __init__(self, args: Sequence[Any], options: dict[str, Any], run: Callable[[bytes], dict[str, Any]]) -> None:
        self.args = args
        self.returncode: int | None = None
        self.stdin = _Input() if options.get("stdin") == subprocess.PIPE else None
        self._options = options
        self._run = run
        self._pipes: dict[str, Any] = {}
        if self.stdin is None:
            self.wait()

    @property
    def stdout(self) -> Any:
        self.wait()
        return self._pipes.get("stdout")

    @property
    def stderr(self) -> Any:
        self.wait()
        return self._pipes.get("stderr")

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            answer = self._run(self.stdin.getvalue() if self.stdin else b"")
            stdout, stderr = (base64.b64decode(answer[name] or "") for name in ("stdout", "stderr"))
            if self._options.get("stderr") == subprocess.STDOUT:
                self._deliver("stdout", stdout + stderr, 1)
            else:
                self._deliver("stdout", stdout, 1)
                self._deliver("stderr", stderr, 2)
            self.returncode = int(answer["status"])
        return self.returncode

    poll = wait

    def _deliver(self, name: str, data: bytes, inherited: int) -> None:
        options = self._options
        target = options.get(name)
        if target == subprocess.PIPE:
            is_text = any(options.get(option) for option in ("text", "universal_newlines", "encoding", "errors"))
            pipe: Any = io.BytesIO(data)
            if is_text:
                pipe = io.TextIOWrapper(pipe, options.get("encoding") or "utf-8", options.get("errors") or "replace")
            self._pipes[name] = pipe
        elif target != subprocess.DEVNULL:
            descriptor = inherited if target is None else target if isinstance(target, int) else target.fileno()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin and input:
            self.stdin.write(input)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def kill(self) -> None:
        pass

    terminate = kill

    def __enter__(self) -> AnsweredProcess:
        return self

    def __exit__(self, error_type: object, *error: object) -> None:
        if error_type is None:
            self.wait()
