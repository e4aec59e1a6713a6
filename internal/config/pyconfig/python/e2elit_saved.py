"""Evaluates a local file for a machine that is known only from a saved listing.

A file may ask for a feature that the listing cannot tell. It is then evaluated once for each
answer, and what depends on the answer becomes a condition, which planning leaves undecided.
"""

from __future__ import annotations

import copy
import platform
from typing import Any, Iterable, Set

from e2elit_config import LEVELS, Fatal, LitConfig, TestingConfig

MOST_WORLDS = 16

# The features of the operating system are one question. Each gives the answer for which it is present.
ON_WINDOWS = {"windows": True, "system-windows": True, "linux": False, "system-linux": False}

# How an entry of each list is made to apply only where a guard holds.
GUARDED = {"required_features": "!({}) || ({})", "unsupported_features": "({}) && ({})", "xfail_features": "({}) && ({})"}


class World:
    """One evaluation, with an answer for each unknown feature that the file asked for."""

    def __init__(self, parent: Any, answers: dict[str, bool]) -> None:
        self.config: Any = _copy(parent)
        self.untold, self.answers = parent.e2elit_open_features, answers
        self.messages: list[dict[str, Any]] = []
        self.error: BaseException | None = None

    def answer(self, name: object) -> bool | None:
        """Returns None if the name is not an unknown one."""
        if not isinstance(name, str) or not (name in self.untold["names"] or name.startswith(tuple(self.untold["prefixes"]))):
            return None
        if name in ON_WINDOWS:
            return self.answers.setdefault("windows", False) == ON_WINDOWS[name]
        return self.answers.setdefault(name, False)

    def evaluate(self, path: str, lit_config: LitConfig) -> None:
        config, own_system = self.config, platform.system
        config.available_features = Watched(config.available_features, self)
        config.sycl_dev_features = {device: Watched(names, self) for device, names in config.sycl_dev_features.items()}
        available = config.available_features
        platform.system = lambda: "Windows" if "windows" in available else "Linux"
        earlier, lit_config.messages = lit_config.messages, self.messages
        try:
            config.load_from_path(path, lit_config)
        except (Exception, Fatal) as error:
            self.error = error
        finally:
            platform.system, lit_config.messages = own_system, earlier

    def sound(self) -> bool:
        return not self.error and all(message["level"] > LEVELS.index("error") for message in self.messages)

    def guard(self) -> str:
        return " && ".join(name if present else "!" + name for name, present in self.answers.items())


class Watched(Set[str]):
    """A set of features that lets its world answer for the unknown ones."""

    def __init__(self, names: Iterable[str], world: World) -> None:
        super().__init__(names)
        self.world = world

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or bool(self.world.answer(name))

    def __deepcopy__(self, memo: object) -> set[str]:
        return set(self)  # without the world


def load(parent: TestingConfig, path: str, lit_config: LitConfig) -> Any:
    """The file is at fault only if it fails whatever the answers. One evaluation's messages speak for all."""
    pending: list[dict[str, bool]] = [{}]
    worlds: list[World] = []
    while pending and len(worlds) < MOST_WORLDS:
        given = pending.pop(0)
        worlds.append(World(parent, dict(given)))
        worlds[-1].evaluate(path, lit_config)
        asked = list(worlds[-1].answers.items())
        pending += [{**dict(asked[:at]), asked[at][0]: True} for at in range(len(given), len(asked))]
    speaker = next((world for world in worlds if world.sound()), worlds[0])
    lit_config.messages += speaker.messages
    if speaker.error:
        raise speaker.error
    live = [world for world in worlds if world.sound() and not world.config.unsupported]
    if pending or (live and len(worlds) > 1):
        return _merge(worlds, live, (live or [speaker])[0].config)
    return speaker.config


def _copy(config: Any) -> Any:
    """deepcopy is slow on the large collections, whose items cannot change, and a fleet needs hundreds of copies."""
    flat = [config.available_features, config.environment, *config.sycl_dev_features.values()]
    if all(isinstance(pair, tuple) for pair in config.substitutions):
        flat.append(config.substitutions)
    return copy.deepcopy(config, {id(config.e2elit_open_features): config.e2elit_open_features, **{id(items): items.copy() for items in flat}})


def _merge(worlds: list[World], live: list[World], config: Any) -> Any:
    """Whatever is not a condition stays as it is in config, which is that of one world."""
    for name, pattern in GUARDED.items():
        lists = [(world, list(getattr(world.config, name))) for world in live]
        common = [entry for entry in getattr(config, name) if all(entry in entries for _, entries in lists)]
        own = [
            pattern.format(world.guard(), "true" if entry == "*" else entry)
            for world, entries in lists
            for entry in entries
            if entry not in common
        ]
        setattr(config, name, common + own)
    config.unsupported_features += [world.guard() for world in worlds if world not in live]
    config.unsupported = False
    return config
