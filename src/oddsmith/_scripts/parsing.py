"""The syntax tree of a script or a notebook."""

import ast
import json
import linecache
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from oddsmith._errors import GameError
from oddsmith._host.user_code import CELL_LINES
from oddsmith._ir.syntax import names_bound_by
from oddsmith._rules.signature import near_match
from oddsmith._scripts import syntax

MAX_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 100_000_000
"""Most of a notebook is its pictures."""
MAX_CELLS = 1_000

_PYTHON_2 = re.compile(
    r"^\s*(print|exec)\s+[^\s(=]|^\s*print\s*>>|^\s*raise \w+\s*,|^\s*except [\w.]+\s*,\s*\w+\s*:"
    r"|\b\d+L\b|<>|\bur['\"]|lambda\s*\(\w+,"
)
_TIMED = re.compile(r"^(\s*)%(?:time|timeit|prun)\s+(?:-[nrp]\s*\d+\s+|-\w\s+)*")
_MAGIC = re.compile(r"^(\s*)(?:[%!?].*|([\w, ]+=)\s*[%!].*|[\w.]+\?\??|(?:pip|conda) install .*)$")
_PYTHON_CELLS = ("%%time", "%%capture", "%%prun")


def parse(path: Path) -> ast.Module:
    """A file's tree. Line `n` of a notebook's cell `c` is numbered `c * CELL_LINES + n`."""
    is_notebook = path.suffix == ".ipynb"
    data = _read(path, MAX_NOTEBOOK_BYTES if is_notebook else MAX_BYTES)
    if is_notebook:
        tree = _notebook(path, data)
    elif b"\0" in data:
        raise GameError(f"{path} is not Python source, or it is saved as UTF-16. Save it as UTF-8.")
    else:
        linecache.cache.pop(str(path), None)  # Another file may have had this relative name.
        tree = _parse(path, data)  # Given bytes, Python sees to a BOM, CRLF and the encoding.
    nodes = list(ast.walk(tree))
    defined = names_bound_by(nodes) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes if "*" not in defined else ():
        match node:
            case ast.Call(ast.Name("xrange" | "raw_input" as name)) if name not in defined:
                raise _python_2(path, node.lineno, ast.unparse(node))
    return tree


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(min(limit, path.stat().st_size or limit) + 1)
    except FileNotFoundError:
        nearby = (other.name for other in path.parent.glob(f"*{path.suffix or '.py'}"))
        raise GameError(f"There is no file {path}.{near_match(path.name, nearby)}") from None
    except OSError as error:
        raise GameError(f"Cannot read {path}: {error.strerror}. Name a Python file.") from None
    if len(data) > limit:
        raise GameError(
            f"{path} is over the limit of {limit:,} bytes. Keep data in a file of its own."
        )
    return data


def _parse(path: Path, source: str | bytes, offset: int = 0) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, "<script>" if offset else str(path))
            compile(tree, str(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        line, text = (
            getattr(error, "lineno", None),
            (getattr(error, "text", "") or "").strip()[:200],
        )
        problem = getattr(error, "msg", str(error)).rstrip(".")
        where = syntax.where(str(path), offset + (line or 1)) if line or offset else path
        if "codec" in problem or "UTF-8" in problem:
            raise GameError(f"{where} is not UTF-8 text. Save the file as UTF-8.") from None
        if _PYTHON_2.search(text) or problem.startswith("Missing parentheses in call"):
            raise _python_2(path, offset + (line or 1), text) from None
        shown = f"\n    {text}" if text else ""
        raise GameError(f"{where} does not parse: {problem}.{shown}") from None
    except (RecursionError, MemoryError):
        raise GameError(f"{path} is nested too deeply for Python to parse.") from None
    return ast.increment_lineno(tree, offset)


def _python_2(path: Path, line: int, text: str) -> GameError:
    return GameError(
        f"{syntax.where(str(path), line)} is Python 2, and Oddsmith runs Python 3.\n    {text}\n"
        "Convert the file, by hand or with 2to3. Then look at each / between whole numbers, which "
        "Python 2 rounds down: write // where that is meant."
    )


def _notebook(path: Path, data: bytes) -> ast.Module:
    tree, lines = ast.Module([], []), list[str]()
    for number, source in _code_cells(path, data):
        own, offset = source.split("\n"), number * CELL_LINES
        if len(own) >= CELL_LINES or number > MAX_CELLS:
            raise GameError(
                f"{path} is over the limit of {MAX_CELLS:,} cells of under {CELL_LINES:,} lines. "
                "Put the game in a file of its own."
            )
        lines += ["\n"] * (offset - len(lines)) + [f"{line}\n" for line in own]
        try:
            tree.body += _parse(path, source, offset).body
        except GameError:
            tree.body += _parse(path, "\n".join(_without_magics(own)), offset).body
    # With no time of modification, this is never checked against the file.
    linecache.cache[str(path)] = (len(lines), None, lines, str(path))
    return tree


def _code_cells(path: Path, data: bytes) -> list[tuple[int, str]]:
    """The source of each, with its position among all the cells, counted from 1."""
    try:
        notebook = json.loads(data)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        cells = [
            (number, "".join(cell["source"]).replace("\r\n", "\n"))
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise GameError(
            f"{path} is not a notebook in Jupyter's format 4. Open it in Jupyter and save it again."
        ) from None
    if not str(language).lower().startswith("python"):
        raise GameError(f"{path} is a notebook in {language}, and Oddsmith runs Python.")
    return cells


def _without_magics(lines: list[str]) -> Iterator[str]:
    """A cell as plain Python, line for line. What a magic only times is kept."""
    first = next((line.strip() for line in lines if line.strip()), "")
    if first.startswith("%%") and not first.startswith(_PYTHON_CELLS):
        return
    continued = False
    for line in lines:
        magic = None if continued else _MAGIC.match(line := _TIMED.sub(r"\1", line))
        if magic and magic[2]:
            yield f"{magic[1]}{magic[2]} get_ipython().system({line.strip()!r})"
        else:
            yield f"{magic[1]}pass" if magic else "" if continued else line
        continued = bool(magic or continued) and line.endswith("\\")
