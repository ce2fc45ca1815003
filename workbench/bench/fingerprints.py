"""Telling whether the built-in kernels have changed since a benchmark was recorded.

Checking reads the kernels' files and imports none, so a recording can be judged where Triton does not install.
"""

import ast
import hashlib
from importlib import import_module
from pathlib import Path

KERNELS = Path(__file__).parent.parent / "kernels"
PACKAGE = "workbench.kernels"


def fingerprints_for(user: Path) -> dict[str, str]:
    """The fingerprint of each kernel module that a Python file uses, directly or through another."""
    found: dict[str, str] = {}
    waiting = _modules_named(user)
    while waiting:
        module = waiting.pop()
        found[module] = fingerprint(KERNELS / f"{module}.py")
        waiting |= _modules_named(KERNELS / f"{module}.py") - found.keys()
    return dict(sorted(found.items()))


def changed_since(fingerprints: dict[str, str]) -> list[str]:
    """The modules that are now different, or gone."""
    files = {file.stem: file for file in KERNELS.glob("*.py")} if fingerprints else {}
    return [name for name, before in fingerprints.items() if name not in files or fingerprint(files[name]) != before]


def fingerprint(file: Path) -> str:
    """The same for the same code, whatever its comments, docstrings, messages and spacing, on any Python."""
    return hashlib.sha256(repr(_outline(ast.parse(file.read_bytes()))).encode()).hexdigest()[:16]


def _outline(node: object) -> object:
    """Each Python adds fields to the syntax tree, which are empty in code that older ones accept."""
    match node:
        case list():
            return [_outline(item) for item in node if not _is_docstring(item)]
        case ast.Raise() | ast.JoinedStr():
            return type(node).__name__
        case ast.AST():
            members = {name: _outline(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
            return type(node).__name__, sorted(members.items())
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _modules_named(file: Path) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.ImportFrom(module="workbench.kernels"):
                names |= {alias.name for alias in node.names}
            case ast.ImportFrom(module=str(module)) if module.startswith(f"{PACKAGE}."):
                names.add(module.removeprefix(f"{PACKAGE}."))
            case ast.Attribute(value=ast.Name(id="kernels")):
                names.add(node.attr)
    return set(map(_home_of, names))


def _home_of(name: str) -> str:
    """The module of this name, or else the one that defines the function of this name."""
    if (KERNELS / f"{name}.py").exists():
        return name
    package, _, module = getattr(getattr(import_module(PACKAGE), name), "__module__", "").rpartition(".")
    return module if package == PACKAGE else "__init__"
