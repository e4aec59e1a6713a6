"""Finds what a configuration file has set that lit would obey and e2elit does not."""

from __future__ import annotations

import sys
from typing import Any

import e2elit_formats

# Each attribute of lit_config, and the option that has its effect. The rest of lit_config is obeyed,
# or has no effect in lit either.
OPTIONS = {
    "path": "--path",
    "pass_env": "--pass-env",
    "noExecute": "--no-execute",
    "update_tests": "--update-tests",
    "useValgrind": "--vg",
    "valgrindLeakCheck": "--vg-leak",
    "valgrindArgs": "--vg-arg",
    "config_names": "--config-prefix",
    "site_config_names": "--config-prefix",
    "local_config_names": "--config-prefix",
    "diagnostic_level": "--diagnostic-level",
    "quiet": "--quiet",
    "debug": "--debug",
    "isWindows": "",
}

# The entries of lit_config.params that lit itself reads.
PARAMS = {"config_map": "--param config_map=...", "output_limit": ""}

# What intel/llvm's format reads from the config of each folder. e2elit takes these once for the whole suite.
SUITE_WIDE = (
    "test_mode",
    "sycl_build_targets",
    "intel_driver_ver",
    "backend_to_target",
    "target_to_triple",
    "amd_arch",
    "run_launcher",
    "ur_l0_debug",
    "ur_l0_leaks_debug",
    "ze_affinity_mask",
)

TRIPLE_WARNING = (
    "lit 15 and older let a part of config.target_triple count in XFAIL and UNSUPPORTED, and e2elit does not; "
    "add the parts that tests name to config.available_features"
)


def snapshot(config: Any, lit_config: Any, is_local: bool) -> dict[str, str]:
    """Returns the text of each such value, by the warning that a change of it draws."""
    values = {_warning(f"lit_config.{name}", option): getattr(lit_config, name) for name, option in OPTIONS.items()}
    for name, option in PARAMS.items():
        values[_warning(f"lit_config.params[{name!r}]", option)] = lit_config.params.get(name)
    values[_warning("lit_config.numErrors", "")] = lit_config.numErrors - lit_config.reported_errors
    values[_warning("lit_config.test_updaters", "")] = lit_config.test_updaters if lit_config.update_tests else []
    if is_local and type(config.test_format) is e2elit_formats.SYCLEndToEndTest:
        for name in SUITE_WIDE:
            warning = f"e2elit ignores this change of config.{name}, which has one value for the whole suite"
            values[warning] = getattr(config, name, None)
    values[TRIPLE_WARNING] = _has_triple_for_old_lit(config)
    return {warning: _text(value) for warning, value in values.items()}


def warnings(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [warning for warning, text in after.items() if before.get(warning) != text]


def _has_triple_for_old_lit(config: Any) -> bool:
    """From LLVM 16 on, lit.llvm turns the triple into the feature target=TRIPLE. A file may also add its parts."""
    llvm_config = getattr(sys.modules.get("lit.llvm"), "llvm_config", None)
    if not llvm_config or llvm_config.config is not config or not getattr(config, "target_triple", None):
        return False
    names = {str(name) for name in config.available_features} - {"x86_64-linux", "x86_64-apple"}  # lit.llvm's own
    return not any(name.startswith("target=") or name in str(config.target_triple) for name in names)


def _warning(name: str, option: str) -> str:
    return f"e2elit ignores this change of {name}" + (f"; give {option} instead" if option else "")


def _text(value: Any) -> str:
    return repr(sorted(value, key=repr) if isinstance(value, set) else value)
