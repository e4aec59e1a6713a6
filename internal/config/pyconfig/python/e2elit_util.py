"""What configuration files use of lit.util."""

from __future__ import annotations

import os
import pathlib
from typing import Any, Iterable, Iterator, Mapping, Sequence

TRUE_WORDS = ("1", "true", "on", "yes")
FALSE_WORDS = ("", "0", "false", "off", "no")


def pythonize_bool(value: object) -> bool:
    if value is None or isinstance(value, (int, float)):
        return bool(value)
    if isinstance(value, str) and value.lower() in TRUE_WORDS + FALSE_WORDS:
        return value.lower() in TRUE_WORDS
    raise ValueError(f"{value!r} is not a boolean; use true or false")


def make_word_regex(word: str) -> str:
    return rf"\b{word}\b"


def usable_core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def abs_path_preserve_drive(path: str | pathlib.Path) -> str | pathlib.Path:
    # Resolving links on Windows would replace a substituted drive with its long path.
    resolved = os.path.abspath(path) if os.name == "nt" else os.path.realpath(path)
    return pathlib.Path(resolved) if isinstance(path, pathlib.Path) else resolved


def is_string(value: object) -> bool:
    return isinstance(value, str)


def to_string(text: str | bytes) -> str:
    return text.decode(errors="replace") if isinstance(text, bytes) else text


to_unicode = to_string


def to_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


def mkdir(path: str) -> None:
    pathlib.Path(path).mkdir(exist_ok=True)


def mkdir_p(path: str) -> None:
    os.makedirs(path, exist_ok=True)


def listdir_files(
    dirname: str,
    suffixes: Iterable[str] | None = None,
    exclude_filenames: Iterable[str] | None = None,
    prefixes: Iterable[str] | None = None,
) -> Iterator[str]:
    endings = ("",) if suffixes is None else tuple(suffixes)
    beginnings = ("",) if prefixes is None else tuple(prefixes)
    excluded = set(exclude_filenames or ())
    for entry in os.scandir(dirname):
        hidden = entry.name.startswith(".") or entry.name in excluded or entry.is_dir()
        if not hidden and entry.name.endswith(endings) and entry.name.startswith(beginnings):
            yield entry.name


def which(command: str, paths: str | None = None) -> str | None:
    """Unlike shutil.which, this accepts a file that is not executable, as lit does."""
    folders = (os.environ.get("PATH") if paths is None else paths) or os.defpath
    endings = os.environ.get("PATHEXT", "").split(";") if os.name == "nt" else [""]
    candidates = [command] if os.path.isabs(command) else []
    candidates += [os.path.join(folder, command + ending) for folder in folders.split(os.pathsep) for ending in endings]
    return next((os.path.normcase(os.path.abspath(path)) for path in candidates if os.path.isfile(path)), None)


def checkToolsPath(dir: str, tools: Iterable[str]) -> bool:
    return all(os.path.exists(os.path.join(dir, tool)) for tool in tools)


def whichTools(tools: Sequence[str], paths: str) -> str | None:
    return next((folder for folder in paths.split(os.pathsep) if checkToolsPath(folder, tools)), None)


class ExecuteCommandTimeoutException(Exception):
    def __init__(self, msg: str, out: str, err: str, exitCode: int) -> None:
        super().__init__(msg)
        self.msg = msg
        self.out = out
        self.err = err
        self.exitCode = exitCode


def executeCommand(
    command: str | Sequence[str],
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    input: str | None = None,
    timeout: float = 0,
    redirect_stderr: bool = False,
) -> tuple[str, str, int]:
    import subprocess  # slow to load, and rarely needed

    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            input=to_bytes(input or ""),
            timeout=timeout or None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if redirect_stderr else subprocess.PIPE,
            check=False,
        )
    except subprocess.TimeoutExpired as expired:
        out, err = to_string(expired.stdout or b""), to_string(expired.stderr or b"")
        raise ExecuteCommandTimeoutException(f"Reached timeout of {timeout} seconds", out, err, -9) from None
    return to_string(done.stdout), to_string(done.stderr or b""), done.returncode


def killProcessAndChildrenIsSupported() -> tuple[bool, str]:
    return True, ""


def isAIXTriple(target_triple: str) -> bool:
    return "aix" in target_triple


def addAIXVersion(target_triple: str) -> str:
    """lit adds the version of the host's AIX, and so nothing on the systems that e2elit runs on."""
    return target_triple


def isMacOSTriple(target_triple: str) -> bool:
    return any(system in target_triple for system in ("darwin", "macos"))


def _run_xcrun(config: Any, option: str) -> str | None:
    if not isMacOSTriple(config.target_triple) or not which("xcrun"):
        return None
    output, _, status = executeCommand(["xcrun", option, "--sdk", "macosx"])
    return output.strip() if status == 0 else None


def usePlatformSdkOnDarwin(config: Any, lit_config: Any) -> None:
    sdk = _run_xcrun(config, "--show-sdk-path")
    if sdk:
        lit_config.note(f"using SDKROOT: {sdk!r}")
        config.environment["SDKROOT"] = sdk


def findPlatformSdkVersionOnMacOS(config: Any, lit_config: Any) -> str | None:
    return _run_xcrun(config, "--show-sdk-version")
