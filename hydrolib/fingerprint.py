"""Digests of settings and of source code, which decide whether a stored result still holds."""

import ast
import functools
import hashlib
import importlib.util
import json
import site
import sysconfig
import time
from pathlib import Path

from hydrolib.errors import HydrolibError

_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
_STARTED = time.time_ns()  # before any model is defined, since they all import this module
_as_imported: dict[Path, str] = {}


def to_json(value: object) -> str:
    """JSON with sorted keys, in which NumPy's numbers and arrays count as Python's."""

    def plain(other: object) -> object:
        if not hasattr(other, "tolist"):
            raise HydrolibError(f"Settings must be numbers, text or lists of them, not {other!r}.")
        return other.tolist()

    return json.dumps(value, sort_keys=True, default=plain)


def digest(*values: object) -> str:
    """A short digest of values that JSON can hold."""
    return hashlib.sha256(to_json(values).encode()).hexdigest()[:20]


def source_digest(*modules: str) -> str:
    """Digest the named modules and all that they import, installed libraries aside.

    Comments, docstrings and layout do not count.
    """
    digests: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name in digests or (path := _source_file(name)) is None:
            continue
        modified = path.stat().st_mtime_ns
        digests[name], imports = _read(name, path, modified)
        if not _STARTED < modified <= time.time_ns():
            _as_imported.setdefault(path, digests[name])
        if _as_imported.get(path) != digests[name]:
            # Python may still run the old code, which would be stored under the new code's key.
            raise HydrolibError(
                f"{path.name} changed while Python was running: restart the kernel."
            )
        waiting.extend(imports)
    return digest(digests)


@functools.cache
def _source_file(name: str) -> Path | None:
    package = name.partition(".")[0]
    if name != package and package != "hydrolib" and _is_library(package):
        return None
    try:
        spec = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):  # a function or class, or a notebook's __main__
        return None
    if spec is None or not (spec.origin or "").endswith(".py") or _is_library(package):
        return None
    return Path(str(spec.origin))


@functools.cache
def _is_library(package: str) -> bool:
    if package in ("hydrolib", "__main__"):
        return False
    spec = importlib.util.find_spec(package)
    places = [] if spec is None else [spec.origin, *(spec.submodule_search_locations or [])]
    return any(Path(p).is_relative_to(root) for p in places if p for root in _INSTALLED)


@functools.cache
def _read(name: str, path: Path, _modified: int) -> tuple[str, list[str]]:
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    tree = ast.parse(path.read_bytes())
    imports: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imports += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return digest(_outline(tree)), imports


def _outline(node: object) -> object:
    """A syntax tree as lists. Unlike `ast.dump`, it is the same in every version of Python."""
    if isinstance(node, ast.AST):
        fields = ast.iter_fields(node)
        return [type(node).__name__, *([k, _outline(v)] for k, v in fields if v not in (None, []))]
    return [_outline(item) for item in node] if isinstance(node, list) else repr(node)
