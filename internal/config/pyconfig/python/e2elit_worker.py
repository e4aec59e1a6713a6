"""Forks the processes that execute tests. A fork has every configuration and patch, so no file is evaluated again.

Each worker has a supervisor, which adopts its orphans and reports its end. The three named pipes must agree with
worker_unix.go.
"""

from __future__ import annotations

import contextlib
import glob
import importlib
import json
import os
import signal
import sys
from typing import Any, Callable, Iterable, NoReturn

import e2elit_library
from e2elit_config import LEVELS
from e2elit_tests import Tests

# From linux/prctl.h.
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def start(tests: Tests, folder: str, private: Iterable[int]) -> int:
    """Returns the supervisor's process ID. The forks close the private descriptors."""
    for module in ("ctypes", "faulthandler", "traceback"):  # once, and not in each worker
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    requests = os.open(os.path.join(folder, "requests"), os.O_RDONLY)
    replies, printed = (os.open(os.path.join(folder, name), os.O_WRONLY) for name in ("replies", "printed"))

    def supervise() -> None:
        for descriptor in private:
            os.close(descriptor)
        os.dup2(printed, 1)
        os.dup2(printed, 2)
        os.close(printed)
        _prctl(PR_SET_CHILD_SUBREAPER, 1)
        _report_end(_fork(lambda: _serve(tests, requests, replies)), replies)

    try:
        return _fork(supervise)
    finally:
        for descriptor in (requests, replies, printed):
            os.close(descriptor)


def _fork(work: Callable[[], None]) -> int:
    return os.fork() or _run_and_exit(work)


def _run_and_exit(work: Callable[[], None]) -> NoReturn:
    """The exit handlers of the configuration files belong to the first process, and must not run here."""
    try:
        work()
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        sys.stderr.flush()
    finally:
        os._exit(1)


def _prctl(option: int, value: int) -> None:
    with contextlib.suppress(ImportError, AttributeError):  # not Linux, or a Python without ctypes
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _report_end(worker: int, replies: int) -> None:
    with contextlib.suppress(ChildProcessError):  # nothing is left to supervise
        while True:
            ended, status = os.wait()
            if ended == worker:
                code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                with contextlib.suppress(BrokenPipeError):
                    os.write(replies, b'\n{"ended": %d}\n' % code)  # the worker may have left half a line


def _serve(tests: Tests, requests: int, replies: int) -> None:
    _set_up_worker(tests.lit_config)
    worker = os.getpid()
    with open(requests, "rb") as incoming, open(replies, "wb") as outgoing:

        def send(reply: dict[str, Any]) -> None:
            outgoing.write(json.dumps(reply).encode() + b"\n")
            outgoing.flush()

        send({"worker": worker})
        for line in incoming:
            result = tests.execute(**json.loads(line))
            if os.getpid() != worker:  # the format has forked, and its child has come back here
                return
            _flush_messages(tests.lit_config)
            send({"result": result, "has_children": _has_children()})


def _set_up_worker(lit_config: Any) -> None:
    import faulthandler

    os.setpgid(0, 0)
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    sys.stdout, sys.stderr = (open(n, "w", 1, "utf-8", "backslashreplace", closefd=False) for n in (1, 2))
    faulthandler.enable(2)
    faulthandler.register(signal.SIGTERM, 2, chain=True)  # so that a format which hangs says where
    e2elit_library.use_real_util().killProcessAndChildren = _kill_with_descendants  # lit's needs psutil
    if lit_config.update_tests:
        with contextlib.suppress(ImportError):  # lit before 22
            lit_config.test_updaters.append(vars(importlib.import_module("lit.DiffUpdater"))["diff_test_updater"])


def _kill_with_descendants(pid: int) -> None:
    """For a time limit of the format's own. Whatever this misses is killed after the test."""
    children: dict[int, list[int]] = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as file:
            parent = int(file.read().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(path.split("/")[2]))
    pending = [pid]
    while pending:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pending[0], signal.SIGKILL)
        pending = pending[1:] + children.pop(pending[0], [])


def _flush_messages(lit_config: Any) -> None:
    with contextlib.suppress(AttributeError, OSError, ValueError):  # the format may have closed or replaced them
        sys.stdout.flush()
        sys.stderr.flush()
    for message in lit_config.messages:
        level = LEVELS[message["level"]]
        if lit_config.diagnostic_level_enabled(level):
            os.write(2, f"{message['origin']}: {level}: {message['text']}\n".encode(errors="replace"))
    lit_config.messages.clear()


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
