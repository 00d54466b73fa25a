"""A script and the neighbours that it imports, read as one list of steps."""

import ast
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, resolve_name
from pathlib import Path

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._scripts import syntax
from oddsmith._scripts.parsing import parse

MAIN = "__main__"


@frozen
class File:
    """A module that is loaded step by step."""

    module: str
    path: Path
    tree: ast.Module

    @property
    def is_package(self) -> bool:
        return self.module != MAIN and (self.path.name == "__init__.py" or self.path.is_dir())

    def statements(self) -> list[ast.stmt]:
        """The top level, with `if __name__ == "__main__"` decided as Python would."""
        return list(flattened(self.tree.body, main=self.module == MAIN))


@dataclass(eq=False)
class Step:
    """A statement at the top level of a module."""

    node: ast.stmt
    file: File

    @property
    def filename(self) -> str:
        return str(self.file.path)

    @property
    def lines(self) -> str:
        return syntax.lines(self.filename, [self.node])


class Script:
    """A file to be loaded, with the user's other modules that it imports from `folders`."""

    def __init__(self, path: Path, folders: Sequence[Path] = ()) -> None:
        self.path = path
        self.folders = [path.resolve().parent, *folders]
        self.files: dict[str, File] = {}
        self.main = self._add(MAIN, path)
        self.spelt: dict[str, str] = {}
        """What the user called each variable that has been renamed."""

    def variables(self) -> set[str]:
        """The names that the script gives values to, other than by importing a library."""
        statements = self.main.statements()
        return syntax.bound(
            it for it in statements if not isinstance(it, ast.Import | ast.ImportFrom)
        )

    def meanings(self, words: set[str]) -> Iterator[str]:
        for word in sorted(words):
            yield f"{word} means that variable of {self.path}. For the text, write \"'{word}'\"."

    def steps(self, statements: Sequence[ast.stmt]) -> list[Step]:
        """The script's `statements`, each preceded by those of the neighbours it first imports."""
        return list(self._steps(self.main, statements, {MAIN}))

    def _steps(self, file: File, statements: Sequence[ast.stmt], seen: set[str]) -> Iterator[Step]:
        for node in statements:
            for name in (name for part in syntax.in_scope([node]) for name in _imported(part)):
                if name in self.files and name not in seen:
                    seen.add(name)
                    yield from self._steps(self.files[name], self.files[name].statements(), seen)
            yield Step(node, file)

    def _add(self, module: str, path: Path) -> File:
        tree = ast.Module([], []) if module != MAIN and path.is_dir() else parse(path)
        file = self.files[module] = File(module, path, tree)
        package = module.rpartition(".")[0]
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level and module != MAIN:
                relative = "." * node.level + (node.module or "")
                try:
                    node.module = resolve_name(relative, module if file.is_package else package)
                except ImportError as error:
                    raise GameError(f"{path}, line {node.lineno}: {error}.") from None
                node.level = 0
            for name in _imported(node):
                if name not in self.files and (found := self._find(name)):
                    self._add(name, found)
        self._simplify_imports(tree)
        return file

    def _find(self, name: str) -> Path | None:
        package, _, last = name.rpartition(".")
        if package:
            owner = self.files.get(package)
            inside = owner is not None and owner.is_package
            folders = [package_folder(owner)] if owner and inside else []
        elif name == "oddsmith" or name in sys.builtin_module_names:
            return None
        else:
            folders = self.folders
        for folder in folders:
            for path in (folder / last / "__init__.py", folder / f"{last}.py"):
                # A script called random.py means the real module by `import random`.
                if path.is_file() and not (name in sys.stdlib_module_names and self._is_main(path)):
                    return path
            if (folder / last).is_dir() and (package or not _installed(name)):
                return folder / last
        return None

    def _is_main(self, path: Path) -> bool:
        return path.resolve() == self.path.resolve()

    def _simplify_imports(self, tree: ast.Module) -> None:
        """Give each imported name a statement, and import neighbours in steps of their own.

        A neighbour imported during a play would run its trials, in every worker too.
        """
        statements: list[ast.stmt] = []
        for top in tree.body:
            blocks = [[top]]
            for node in ast.walk(top):
                blocks += syntax.blocks(node) if isinstance(node, ast.stmt) else []
            for block in blocks:
                block[:] = [
                    self._hoist(new, statements) for old in block for new in self._split(old)
                ]
            statements += blocks[0]
        tree.body = statements

    def _split(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Import):
            return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
        if not isinstance(node, ast.ImportFrom):
            return [node]
        aliases = node.names
        if aliases[0].name == "*" and node.module in self.files:
            aliases = [ast.alias(name) for name in _exported(self.files[node.module])]
        made: list[ast.stmt] = [ast.ImportFrom(node.module, [it], node.level) for it in aliases]
        return [syntax.placed(each, node) for each in made or [ast.Pass()]]

    def _hoist(self, node: ast.stmt, hoisted: list[ast.stmt]) -> ast.stmt:
        names = [name for name in _imported(node) if name in self.files]
        if not names or not isinstance(node, ast.Import | ast.ImportFrom):
            return node
        (alias,) = node.names
        if isinstance(node, ast.ImportFrom):
            module, target, rest = str(node.module), alias.asname or alias.name, f".{alias.name}"
        else:
            module, target, rest = names[-1 if alias.asname else 0], alias.asname or names[0], ""
        held = f"_imported_{module.replace('.', '_')}"
        hoisted.append(syntax.written(f"import {names[-1]} as {held}", node))
        if module != names[-1]:
            hoisted.append(syntax.written(f"import {module} as {held}", node))
        return syntax.written(f"{target} = {held}{rest}", node)


def flattened(statements: Sequence[ast.stmt], *, main: bool = True) -> Iterator[ast.stmt]:
    for node in statements:
        if isinstance(node, ast.If) and is_main_guard(node):
            yield from flattened(node.body if main else node.orelse, main=main)
        else:
            yield node


def is_main_guard(node: ast.AST) -> bool:
    spellings = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in spellings


def package_folder(package: File) -> Path:
    return package.path if package.path.is_dir() else package.path.parent


def _imported(node: ast.AST) -> Iterator[str]:
    """The modules that an import statement may load, packages first."""
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom) and not node.level:
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    else:
        return
    for parts in (name.split(".") for name in names):
        yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))


def _installed(name: str) -> bool:
    spec = None if name in sys.modules else find_spec(name)
    return name in sys.modules or (spec is not None and spec.origin is not None)


def _exported(file: File) -> list[str]:
    """The names that `import *` takes from a neighbour."""
    statements = file.statements()
    for node in statements:
        match node:
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                return [str(item.value) for item in items if isinstance(item, ast.Constant)]
    names = syntax.bound(statements)
    for part in ast.walk(file.tree):
        names |= set(part.names) if isinstance(part, ast.Global) else set()
    return sorted(name for name in names if name.isidentifier() and not name.startswith("_"))
