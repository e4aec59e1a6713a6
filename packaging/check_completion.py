"""Presses Tab in an interactive bash, with the installation whose prefix is the argument."""

from __future__ import annotations

import os
import pty
import signal
import sys
import tempfile

# What is typed before Tab, and the line that bash must make of it.
CASES = {
    "e2elit expl": "e2elit explain ",
    "e2elit --xunit-x": "e2elit --xunit-xml-output ",
    "e2elit --order lex": "e2elit --order lexical ",
    "e2elit --order=ra": "e2elit --order=random ",
    "e2elit init --prof": "e2elit init --profile ",
    "e2elit cache st": "e2elit cache stats ",
    "e2elit tes": "e2elit test-e2e/",
    "e2elit -v test-e2e/B": "e2elit -v test-e2e/Basic\\ tests/",
    "e2elit explain tes": "e2elit explain test-e2e/",
}

# Ctrl-T reports the line and clears it. The completion is loaded on demand, as a user's is.
STARTUP = r"""
source /usr/share/bash-completion/bash_completion
bind -x '"\C-t": echo "line=$READLINE_LINE=end"; READLINE_LINE='
PS1=ready:
"""


def read_until(terminal: int, marker: str) -> str:
    text = ""
    while marker not in text:
        text += os.read(terminal, 1).decode(errors="replace")
    return text


def main(prefix: str) -> None:
    signal.alarm(120)
    with tempfile.TemporaryDirectory() as home:
        os.makedirs(f"{home}/test-e2e/Basic tests")
        with open(f"{home}/.bashrc", "w") as startup:
            startup.write(STARTUP)
        child, terminal = pty.fork()
        if child == 0:
            os.chdir(home)
            variables = {
                "HOME": home,
                "TERM": "vt100",
                "PATH": f"{prefix}/bin:/usr/bin:/bin",
                "XDG_DATA_DIRS": f"{prefix}/share",
            }
            os.execve("/bin/bash", ["bash", "+o", "history", "-i"], variables)
        read_until(terminal, "ready:")
        for typed, wanted in CASES.items():
            os.write(terminal, f"{typed}\t\x14".encode())
            line = read_until(terminal, "=end").rpartition("line=")[2][: -len("=end")]
            if line != wanted:
                sys.exit(f"Tab after {typed!r} gave {line!r}, not {wanted!r}")
        os.close(terminal)
        os.waitpid(child, 0)


if __name__ == "__main__":
    main(sys.argv[1])
