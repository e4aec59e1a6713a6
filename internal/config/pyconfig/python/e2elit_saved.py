"""Evaluates a local file for a machine that is known only from a saved listing.

A file may test for a feature that the listing cannot decide. It is then evaluated both with and without
the feature, and what differs between the results becomes a condition, which planning leaves undecided.
"""

from __future__ import annotations

import copy
import platform
from typing import Any, Iterable, Set

from e2elit_config import LEVELS, Fatal, LitConfig, TestingConfig

MAX_EVALUATIONS = 16

# One assumption, "windows", decides all features of the operating system. The values are theirs on Windows.
ON_WINDOWS = {"windows": True, "system-windows": True, "linux": False, "system-linux": False}

# How an entry of each list is made to apply only where a condition holds.
CONDITIONAL_ENTRY = {
    "required_features": "!({}) || ({})",
    "unsupported_features": "({}) && ({})",
    "xfail_features": "({}) && ({})",
}


class Evaluation:
    """One evaluation of the file, with an assumed value for each open feature that it tests for."""

    def __init__(self, parent: Any, assumptions: dict[str, bool]) -> None:
        self.config: Any = _copy(parent)
        self.open_features = parent.e2elit_open_features
        self.assumptions = assumptions
        self.messages: list[dict[str, Any]] = []
        self.error: BaseException | None = None

    def assume(self, name: object) -> bool | None:
        """Returns the assumed value, at first False, or None if the name is not an open feature."""
        if not isinstance(name, str):
            return None
        if name not in self.open_features["names"] and not name.startswith(tuple(self.open_features["prefixes"])):
            return None
        if name in ON_WINDOWS:
            return self.assumptions.setdefault("windows", False) == ON_WINDOWS[name]
        return self.assumptions.setdefault(name, False)

    def evaluate(self, path: str, lit_config: LitConfig) -> None:
        config = self.config
        real_system = platform.system
        config.available_features = FeatureSet(config.available_features, self)
        config.sycl_dev_features = {
            device: FeatureSet(names, self) for device, names in config.sycl_dev_features.items()
        }
        available = config.available_features
        platform.system = lambda: "Windows" if "windows" in available else "Linux"
        earlier_messages = lit_config.messages
        lit_config.messages = self.messages
        try:
            config.load_from_path(path, lit_config)
        except (Exception, Fatal) as error:
            self.error = error
        finally:
            platform.system = real_system
            lit_config.messages = earlier_messages

    def succeeded(self) -> bool:
        return not self.error and all(message["level"] > LEVELS.index("error") for message in self.messages)

    def condition(self) -> str:
        return " && ".join(name if present else "!" + name for name, present in self.assumptions.items())


class FeatureSet(Set[str]):
    """A set of features that takes the open ones from an evaluation's assumptions."""

    def __init__(self, names: Iterable[str], evaluation: Evaluation) -> None:
        super().__init__(names)
        self.evaluation = evaluation

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or bool(self.evaluation.assume(name))

    def __deepcopy__(self, memo: object) -> set[str]:
        return set(self)  # without the evaluation


def load(parent: TestingConfig, path: str, lit_config: LitConfig) -> Any:
    """Raises only if the file fails under all assumptions. Only one evaluation's messages are reported."""
    pending: list[dict[str, bool]] = [{}]
    evaluations: list[Evaluation] = []
    while pending and len(evaluations) < MAX_EVALUATIONS:
        given = pending.pop(0)
        evaluations.append(Evaluation(parent, dict(given)))
        evaluations[-1].evaluate(path, lit_config)
        assumed = list(evaluations[-1].assumptions.items())
        # Each feature that was newly assumed absent has yet to be tried as present.
        pending += [{**dict(assumed[:at]), assumed[at][0]: True} for at in range(len(given), len(assumed))]
    reported = next((evaluation for evaluation in evaluations if evaluation.succeeded()), evaluations[0])
    lit_config.messages += reported.messages
    if reported.error:
        raise reported.error
    supported = [
        evaluation for evaluation in evaluations if evaluation.succeeded() and not evaluation.config.unsupported
    ]
    if pending or (supported and len(evaluations) > 1):
        return _merge(evaluations, supported, (supported or [reported])[0].config)
    return reported.config


def _copy(config: Any) -> Any:
    """Copies the large collections of immutable items shallowly, because matrix needs hundreds of copies."""
    flat = [config.available_features, config.environment, *config.sycl_dev_features.values()]
    if all(isinstance(pair, tuple) for pair in config.substitutions):
        flat.append(config.substitutions)
    memo = {id(items): items.copy() for items in flat}
    memo[id(config.e2elit_open_features)] = config.e2elit_open_features  # never changed, so shared
    return copy.deepcopy(config, memo)


def _merge(evaluations: list[Evaluation], supported: list[Evaluation], config: Any) -> Any:
    """Makes the differing list entries conditional. All else stays as in config, which is one evaluation's."""
    for name, pattern in CONDITIONAL_ENTRY.items():
        lists = [(evaluation, list(getattr(evaluation.config, name))) for evaluation in supported]
        common = [entry for entry in getattr(config, name) if all(entry in entries for _, entries in lists)]
        own = [
            pattern.format(evaluation.condition(), "true" if entry == "*" else entry)
            for evaluation, entries in lists
            for entry in entries
            if entry not in common
        ]
        setattr(config, name, common + own)
    config.unsupported_features += [evaluation.condition() for evaluation in evaluations if evaluation not in supported]
    config.unsupported = False
    return config
