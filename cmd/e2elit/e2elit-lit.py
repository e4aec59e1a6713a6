#!/usr/bin/env python3
"""Runs e2elit where a Python script is expected: cmake -DLLVM_LIT=/path/to/e2elit-lit.py

With `--llvm-lit WRAPPER` as its first arguments, it takes the parameters (config_map among
them) from the llvm-lit script of an LLVM build.
"""

from __future__ import annotations

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import types

INSTALLED = ""


def main(builtin_params: dict[str, object] | None = None) -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    name = os.environ.get("E2ELIT") or INSTALLED or "e2elit"
    program = shutil.which(name, path=os.pathsep.join([here, os.environ.get("PATH", "")]))
    if not program:
        print(f"{sys.argv[0]}: error: cannot find {name} beside this file or on PATH; set E2ELIT", file=sys.stderr)
        sys.exit(2)
    params = [
        f"-D{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in (builtin_params or {}).items()
    ]
    os.environ.setdefault("E2ELIT_PYTHON", sys.executable)
    arguments = ["llvm-lit", *params, *sys.argv[1:]]  # under that name it has no subcommands
    if os.name == "nt":  # where exec would not wait
        signal.signal(signal.SIGINT, lambda number, frame: None)
        sys.exit(subprocess.call(arguments, executable=program))
    os.execv(program, arguments)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--llvm-lit"] and len(sys.argv) > 2:
        sys.argv = sys.argv[2:]
        sys.modules["lit"] = sys.modules["lit.main"] = types.ModuleType("lit")
        vars(sys.modules["lit"])["main"] = main
        runpy.run_path(sys.argv[0], run_name="__main__")
    main()
