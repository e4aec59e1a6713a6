"""The program of `python3 -c`: reads the other modules from standard input, and starts the host."""

import sys

# The current directory must not shadow the standard library.
sys.path[:] = [folder for folder in sys.path if folder]


def boot() -> None:
    import importlib
    import json
    from importlib.machinery import ModuleSpec
    from typing import Any

    sources = json.loads(sys.stdin.buffer.readline())

    class Importer:
        """Compiles a module only when it is imported, since most runs need only some."""

        def find_spec(self: Any, name: str, path: object = None, target: object = None) -> Any:
            return ModuleSpec(name, self) if name in sources else None

        def create_module(self, spec: ModuleSpec) -> None:
            return None

        def exec_module(self, module: Any) -> None:
            exec(compile(sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))

    sys.meta_path.insert(0, Importer())
    importlib.import_module("e2elit_host").main()


boot()
