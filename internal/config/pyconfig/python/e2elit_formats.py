"""Stand-ins for lit's test formats. They only carry settings; e2elit runs the tests."""

from __future__ import annotations

from typing import Any, Sequence


class TestFormat:
    pass


class FileBasedTest(TestFormat):
    pass


class ExecutableTest(FileBasedTest):
    pass


class ShTest(FileBasedTest):
    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Sequence[Any] = (),
        preamble_commands: Sequence[str] = (),
        force_execute_external: bool = False,  # lit 23 wants it beside execute_external; alone it does nothing
    ) -> None:
        self.execute_external = execute_external
        self.extra_substitutions = list(extra_substitutions)
        self.preamble_commands = list(preamble_commands)


class SYCLEndToEndTest(ShTest):
    pass


class GoogleTest(TestFormat):
    """Lets a suite's configuration load, so that the error can name the unsupported format."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass


class OneCommandPerFileTest(GoogleTest):
    """A format of older versions of lit, which is refused in the same way."""


KINDS = {ShTest: "shtest", ExecutableTest: "executable", SYCLEndToEndTest: "sycl"}

# lit would call these for each test or directory, and we never do.
HOOKS = ("execute", "getTestsInDirectory", "getTestsForPath")


def kind_of(test_format: object) -> str:
    if test_format is None:
        return ""
    if any(hasattr(test_format, hook) for hook in HOOKS):
        return "unknown"
    return next((KINDS[base] for base in type(test_format).__mro__ if base in KINDS), "unknown")
