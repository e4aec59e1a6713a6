"""Turns a `config` object into the JSON form of Go's config.Dir, and back."""

from __future__ import annotations

import re
from typing import Any, Callable, Iterable

import e2elit_formats
import e2elit_util
from e2elit_config import LitConfig, SubstituteCaptures, TestingConfig

SETS = ("suffixes", "excludes", "available_features", "limit_to_features")
SYCL_LISTS = ("required_features", "unsupported_features", "xfail_features", "required_triples", "sycl_devices")
INLINE_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


def fill(config: TestingConfig, data: dict[str, Any], attributes: dict[str, Any]) -> None:
    values = {name: set(data[name] or ()) for name in SETS}
    vars(config).update(values)
    for name in ("name", "environment", "unsupported", "pipefail", "standalone_tests", "recursiveExpansionLimit"):
        setattr(config, name, data[name])
    for name in ("test_source_root", "test_exec_root"):
        setattr(config, name, data[name] or None)
    if not data["parallelism_group_by_test"]:  # a function never leaves Python
        vars(config)["parallelism_group"] = data["parallelism_group"] or None
    config.maxIndividualTestTime = data["maxIndividualTestTime"]
    if data["test_retry_attempts"] is not None:
        config.test_retry_attempts = data["test_retry_attempts"]
    vars(config)["substitutions"] = _make_substitutions(data["substitutions"])
    if not data["test_format"]["custom"]:  # such an object never leaves Python
        config.test_format = _make_format(data["test_format"])
    if data["test_format"]["kind"] == "sycl":
        vars(config).update({name: list(data[name] or ()) for name in SYCL_LISTS})
        vars(config)["sycl_dev_features"] = {
            device: set(names) for device, names in (data["sycl_dev_features"] or {}).items()
        }
    vars(config).update(attributes)


def _make_substitutions(entries: list[dict[str, Any]] | None) -> list[tuple[str, str]]:
    return [
        (entry["key"], SubstituteCaptures(entry["value"]) if entry.get("captures") else entry["value"])
        for entry in entries or ()
    ]


def _make_format(settings: dict[str, Any]) -> object:
    """Only e2elit.toml and the SYCL profile make a configuration outside Python, so these are all the kinds."""
    test_format = {"shtest": e2elit_formats.ShTest(), "sycl": e2elit_formats.SYCLEndToEndTest()}.get(settings["kind"])
    if isinstance(test_format, e2elit_formats.ShTest):
        test_format.execute_external = settings["execute_external"]
        test_format.extra_substitutions = _make_substitutions(settings["extra_substitutions"])
        test_format.preamble_commands = list(settings["preamble_commands"] or ())
    return test_format


class FalseText(str):
    """A text that counts as false. `value or default` gives the file's own default, and any other use gives ours."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False


def decode_tagged(value: dict[str, Any]) -> Any:
    """JSON has neither sets nor tuples; Go's pyconfig.Set, Tuple and FalseText tag them."""
    if "__set__" in value:
        return set(value["__set__"] or ())
    if "__false__" in value:
        return FalseText(value["__false__"])
    if "__tuple__" in value:
        return tuple(value["__tuple__"])
    return value


def describe(config: TestingConfig) -> dict[str, Any]:
    def read(name: str, convert: Callable[[Any], Any]) -> Any:
        value = getattr(config, name, None)
        try:
            return None if value is None else convert(value)
        except (TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"config.{name} cannot be {value!r:.200}: {error}") from None

    group = getattr(config, "parallelism_group", None)
    data = {
        "test_format": {**_describe_format(config.test_format), "patched_by": config._patched_by},
        "environment": read("environment", lambda env: {str(name): str(value) for name, value in env.items()}),
        "substitutions": read("substitutions", _describe_substitutions),
        "parallelism_group": "" if group is None or callable(group) else str(group),
        "parallelism_group_by_test": callable(group),
        "maxIndividualTestTime": config._timeout,
    }
    data.update({name: read(name, str) for name in ("name", "test_source_root", "test_exec_root")})
    data.update({name: read(name, bool) for name in ("unsupported", "pipefail", "standalone_tests")})
    data.update({name: read(name, int) for name in ("recursiveExpansionLimit", "test_retry_attempts")})
    data.update({name: read(name, lambda names: sorted(map(str, names))) for name in SETS})
    if e2elit_formats.is_sycl(config.test_format):
        data.update({name: read(name, _strings) for name in SYCL_LISTS})
        data["sycl_dev_features"] = read(
            "sycl_dev_features", lambda table: {d: _strings(names) for d, names in table.items()}
        )
    return data


def describe_run(lit_config: LitConfig) -> dict[str, Any]:
    """Returns the settings of lit_config that e2elit obeys for the whole run."""
    slashes = lit_config.params.get("use_normalized_slashes")
    return {
        "timeout": lit_config.timeout,
        "per_test_coverage": bool(lit_config.per_test_coverage),
        "bash_path": str(lit_config.bashPath or ""),
        "forward_slashes": str(slashes).lower() in e2elit_util.TRUE_WORDS,
    }


def site_values(config: TestingConfig) -> dict[str, str]:
    """Returns the attributes that CMake could have written, as CMake would spell them."""
    values = {}
    for name, value in vars(config).items():
        if isinstance(value, (str, bool, int)):
            values[name] = str(value)
        elif isinstance(value, (list, set)) and all(isinstance(item, str) for item in value):
            values[name] = ";".join(value if isinstance(value, list) else sorted(value))
    return values


def _strings(items: Iterable[object]) -> list[str]:
    if isinstance(items, str):
        raise TypeError("it must be a list of strings")
    return [str(item) for item in items]


def _describe_substitutions(pairs: Iterable[tuple[Any, Any]]) -> list[dict[str, Any]]:
    return [
        {
            "key": _pattern_text(key),
            "value": str(value),
            "captures": isinstance(value, SubstituteCaptures),
        }
        for key, value in pairs
    ]


def _pattern_text(key: object) -> str:
    """Writes the flags of a compiled pattern into its text, as in (?i)."""
    if not isinstance(key, re.Pattern):
        return str(key)
    letters = "".join(letter for flag, letter in INLINE_FLAGS.items() if key.flags & flag)
    return f"(?{letters}){key.pattern}" if letters else str(key.pattern)


def _describe_format(test_format: object) -> dict[str, Any]:
    identity: dict[str, Any] = {"kind": e2elit_formats.kind_of(test_format), "class": type(test_format).__name__}
    if e2elit_formats.is_custom(test_format):
        return {**identity, "custom": True}
    if isinstance(test_format, e2elit_formats.GoogleTest):
        return {**identity, "googletest": e2elit_formats.describe_googletest(test_format)}
    return {
        **identity,
        "execute_external": bool(getattr(test_format, "execute_external", False)),
        "extra_substitutions": _describe_substitutions(getattr(test_format, "extra_substitutions", ())),
        "preamble_commands": [str(line) for line in getattr(test_format, "preamble_commands", ())],
    }
