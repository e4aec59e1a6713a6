"""The program of `python3 -c`: reads the other modules from standard input, and starts the host."""

import sys

# The current directory must not shadow the standard library.
sys.path[:] = [folder for folder in sys.path if folder]


def boot() -> None:
    import json
    import types

    for name, source in json.loads(sys.stdin.buffer.readline()):
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(source, f"<{name}>", "exec"), vars(module))
    sys.modules["e2elit_host"].main()


boot()
