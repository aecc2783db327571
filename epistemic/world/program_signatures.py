"""Finds functions that have an optional function's name but not its parameters, without running the program.

A program may have a `reward(cell)` for its own use. The driver leaves such a function alone.
"""

import ast
import warnings
from functools import lru_cache

from epistemic.model.diagnostics import Diagnostic
from epistemic.world.driver_program import OPTIONAL_FUNCTIONS
from epistemic.world.program import Program


@lru_cache(maxsize=8)
def mismatched_functions(program: Program) -> dict[str, int]:
    """The name and line of each."""
    if not any(f"def {name}" in program.source for name in OPTIONAL_FUNCTIONS):
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(program.source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # running it reports this
        return {}
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    return {
        name: functions[name].lineno
        for name, parameters in OPTIONAL_FUNCTIONS.items()
        if name in functions and not _accepts(functions[name].args, len(parameters))
    }


def signature_warnings(program: Program) -> list[Diagnostic]:
    return [
        Diagnostic(
            "function-ignored",
            f"{name} is not used, because it does not take ({', '.join(OPTIONAL_FUNCTIONS[name])}).",
            program.file,
            line,
            hint="Give it those parameters, or another name.",
        )
        for name, line in mismatched_functions(program).items()
    ]


def _accepts(parameters: ast.arguments, count: int) -> bool:
    most = len(parameters.posonlyargs) + len(parameters.args)
    return most - len(parameters.defaults) <= count and (count <= most or parameters.vararg is not None)
