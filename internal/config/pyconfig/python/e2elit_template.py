"""Gives a suite that CMake has not configured the attributes that its site file would have set."""

from __future__ import annotations

import ast
import contextlib
import os
import platform
import re
import subprocess
import sys
from typing import Any

from e2elit_config import LEVELS


def add_site_defaults(config: Any, lit_config: Any, folder: str) -> None:
    """Runs the assignments of lit.site.cfg.py.in to attributes that are missing or empty, and its definitions."""
    path = os.path.join(folder, "lit.site.cfg.py.in")
    try:
        with open(path, "rb") as file:
            # As identifiers, CMake's variables are valid Python both inside and outside of strings.
            statements = ast.parse(re.sub(rb"@(\w+)@", rb"E2ELIT_CMAKE_\1_END", file.read())).body
    except FileNotFoundError:
        return
    except (OSError, SyntaxError, ValueError) as error:
        text = f"its defaults are not used, because it cannot be read as Python: {error}"
        lit_config.messages.append({"level": LEVELS.index("warning"), "origin": path, "text": text})
        return
    known = {"CMAKE_CURRENT_SOURCE_DIR": folder, "CMAKE_CURRENT_BINARY_DIR": config.sycl_obj_root}
    names = {"config": config, "lit_config": lit_config, "os": os, "sys": sys, "platform": platform}
    names["subprocess"] = subprocess
    for statement in statements:
        attribute = _assigned_attribute(statement)
        if isinstance(statement, ast.FunctionDef) or attribute and getattr(config, attribute, "") == "":
            module = ast.Module([_FillVariables(known).visit(statement)], [])
            with contextlib.suppress(Exception):  # it needs a part of the template that was not run
                exec(compile(ast.fix_missing_locations(module), "<template>", "exec"), names)


def _assigned_attribute(statement: ast.stmt) -> str:
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name) and target.value.id == "config":
        return target.attr
    return ""


class _FillVariables(ast.NodeTransformer):
    """Replaces what stood between @ signs, in a string or bare, with its value, which is empty unless known."""

    VARIABLE = re.compile(r"E2ELIT_CMAKE_(\w+?)_END")

    def __init__(self, known: dict[str, str]) -> None:
        self.known = known

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return self._filled(node.value) if isinstance(node.value, str) else node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._filled(node.id) if self.VARIABLE.fullmatch(node.id) else node

    def _filled(self, text: str) -> ast.Constant:
        return ast.Constant(self.VARIABLE.sub(lambda match: self.known.get(match[1], ""), text))
