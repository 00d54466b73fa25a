"""What calls to Python's built-ins and to libraries do with their arguments."""

import ast
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddsmith._scripts.effects.heap import (
    ASKS,
    CLASSES,
    DRAWS,
    ITEMS,
    ORDER,
    PLOTS,
    PRINTS,
    REACHES_OUT,
    SEEDS,
    WRITES,
    Kind,
    Thing,
    Value,
    reach,
)

if TYPE_CHECKING:
    from oddsmith._scripts.effects.calls import Calls


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.replace(".", r"\.").replace("*", ".*").split()))


# These are matched against a call's whole name, such as "numpy.random.default_rng().integers".
_RANDOM = _any_of("random.* *.random.* secrets.* os.urandom uuid.uuid4 *.rvs")
_DEEDS = {
    ASKS: _any_of("input getpass.* sys.stdin.* fileinput.* click.prompt"),
    PLOTS: _any_of(
        "matplotlib.* seaborn.* plotly.* turtle.* tkinter.* pygame.* *.(show|plot|hist|savefig)"
    ),
    WRITES: _any_of(
        "shutil.* os.(remove|unlink|rename|replace|rmdir|mkdir|makedirs|truncate) numpy.save* "
        "*.(write_text|write_bytes|unlink|touch|mkdir|tofile|to_csv|to_excel|to_pickle|save) "
        "sqlite3.connect shelve.open logging.*FileHandler"
    ),
    REACHES_OUT: _any_of(
        "subprocess.* os.(system|popen|fork|exec*|spawn*) socket.* urllib.request.* requests.* "
        "webbrowser.* multiprocessing.* concurrent.* threading.Thread joblib.*"
    ),
    PRINTS: _any_of("print pprint.* sys.std(out|err).* logging.* warnings.warn rich.*"),
}
_SETTINGS = _any_of("sys.set* sys.path.* site.addsitedir os.chdir os.environ.* decimal.setcontext")
_NUMBERS = _any_of("math.* time.* statistics.* timeit.*")
_TAKES = _any_of("queue.*.get*")

# These are matched against the last part of the name.
_NOT_DRAWS = _any_of(
    "seed [gs]et_?state spawn default_rng [A-Z]* jumped"  # Generators are made and seeded freely.
)
_DRAW_METHODS = _any_of("shuffle randint randrange choice choices sample integers random")
_SCALARS = _any_of(
    "len int float str bool abs round repr format hash id ord chr range isinstance callable any "
    "all divmod pow Fraction Decimal count index join randint randrange random uniform getrandbits"
)
_PICKS = _any_of("min max next get pop popleft setdefault choice heappop heappushpop heapreplace")
_COPIES = _any_of(
    "list sorted tuple set frozenset dict deque Counter OrderedDict copy sample choices deck deal "
    "keys values union intersection difference fromkeys tolist nlargest nsmallest"
)
_GROUPS = _any_of("zip* enumerate items most_common product permutations combinations*")
_LAZY = _any_of("iter map filter zip* enumerate reversed open")
_VIEWS = _any_of("as(any)?array reshape ravel view squeeze transpose cast tqdm __enter__")
_ADDS = _any_of("append appendleft add insert heappush insort*")
_ADDS_EACH = _any_of("extend extendleft update subtract")
_REORDERS = _any_of("shuffle sort reverse rotate heapify")
_CHANGES = _any_of(
    "pop* remove discard setdefault move_to_end *_update __[sd]e[tl]item__ heap(pop|push|rep)* "
    "fill* put* send read* seek write* draw deal add_* set_* setattr delattr"
)


@dataclass
class Arguments:
    """The values passed in one call."""

    node: ast.AST
    positional: list[Value]
    keywords: dict[str, Value]
    spread: Value
    """What `*` and `**` pass, and so may reach any parameter."""
    discarded: bool = False
    """Whether the call is a statement, and so is made for its effect."""

    def all(self) -> Value:
        return self.spread.union(*self.positional, *self.keywords.values())


def call_library(walk: "Calls", function: Thing, given: Arguments) -> Value:
    """Call a library's function, or a method of something that a library made."""
    name = _name(function)
    word = name.rpartition(".")[2]
    owner = function.parent if function.kind is Kind.PART else None
    random = bool(_RANDOM.fullmatch(name)) or bool(
        _DRAW_METHODS.fullmatch(word) and (owner is None or owner.kind is not Kind.CONTAINER)
    )
    if random and _NOT_DRAWS.fullmatch(word):
        if word == "seed":
            walk.does(SEEDS, given.node)
        return {walk.library(f"{name}()")}
    deed = DRAWS if random else next((d for d, it in _DEEDS.items() if it.fullmatch(name)), None)
    if word == "open":
        deed = _open(walk, given, method=owner is not None)
    if deed:
        walk.does(deed, given.node)
    walk.effects.configures |= bool(_SETTINGS.fullmatch(name))
    if (special := _special(walk, name, given)) is not None:
        return special

    # A function such as shuffle() works on its first argument as a method does on its owner.
    method = owner is not None and not random
    first = given.positional[0] if given.positional else given.all()
    subject = {owner} if owner and method else first
    others = given.all() if method else given.all() - first
    if _change(walk, given, word, subject, others, method):
        return set()
    inputs = given.all() | subject
    if word == "len":
        for thing in inputs:
            walk.load(thing, ITEMS)
        return set()
    returned = walk.hand_over(inputs, given.node)
    unexplained = given.discarded and not deed and not _NUMBERS.fullmatch(name)
    if _CHANGES.fullmatch(word) or _TAKES.fullmatch(name) or unexplained:
        walk.change((t for t in subject if t.kind is not Kind.LIBRARY), ITEMS, others)
    walk.change(given.keywords.get("out", ()), ITEMS)
    foreign = name.startswith(("numpy", "itertools")) or any(it.is_array for it in inputs)
    if (_SCALARS.fullmatch(word) and (random or not foreign)) or _NUMBERS.fullmatch(name):
        return set()
    if name == "sum" and not walk.items(inputs):
        return set()
    return _result(walk, name, given, subject, inputs, returned)


def _name(function: Thing) -> str:
    if function.kind is Kind.PART and function.parent is not None:
        return f"{_name(function.parent)}.{function.name}"
    return function.name


def _change(
    walk: "Calls", given: Arguments, word: str, subject: Value, others: Value, method: bool
) -> bool:
    """Carry out one of the usual changes to a container, if that is what `word` names."""
    subject = {thing for thing in subject if thing.kind is not Kind.LIBRARY}
    if word == "shuffle":
        walk.overwrite(subject, ORDER)
    elif not method and not word.startswith(("heap", "insort")):
        return False
    elif _REORDERS.fullmatch(word):
        walk.hand_over(subject | others, given.node)
        walk.change(subject, ORDER)
    elif word == "clear":
        walk.overwrite(subject, ITEMS)
    elif _ADDS.fullmatch(word) or _ADDS_EACH.fullmatch(word):
        walk.items(subject, used=False)
        each = others if _ADDS.fullmatch(word) else walk.items(others)
        pairs = walk.items(each) if word == "update" else set()
        walk.change(subject, ITEMS, each.union(pairs, *given.keywords.values()))
    else:
        return False
    return True


def _result(
    walk: "Calls", name: str, given: Arguments, subject: Value, inputs: Value, returned: Value
) -> Value:
    word, site = name.rpartition(".")[2], given.node
    held = {thing for thing in walk.items(inputs) if not (thing.is_array and thing.parent)}
    arrays, made = name.startswith("numpy"), f"{name.partition('.')[0]}.result"
    lazy = _LAZY.fullmatch(word) or name.startswith("itertools.")
    if _PICKS.fullmatch(word):
        defaults = given.all() if len(given.positional) > 1 else set()
        return walk.items(subject) | (
            defaults - subject if word not in ("min", "max") else defaults
        )
    if _VIEWS.fullmatch(word):
        return inputs | {walk.holding(site, Kind.FOREIGN, held, made)}
    if _GROUPS.fullmatch(word):
        group = walk.holding(site, Kind.TUPLE, walk.items(inputs))
        return {walk.holding(site, Kind.ITERATOR if lazy else Kind.CONTAINER, {group})}
    if lazy:
        iterator = walk.holding(site, Kind.ITERATOR, walk.items(inputs) | returned)
        return {iterator} | (inputs if word == "repeat" else set())
    if _COPIES.fullmatch(word) and not arrays:
        copy = walk.holding(site, Kind.CONTAINER, held.union(*given.keywords.values()))
        if word in ("dict", "OrderedDict", "fromkeys"):
            walk.put(copy, ITEMS, walk.items(held) | (given.all() - subject))
        for original in subject if word == "copy" else ():
            for field, value in list(original.fields.items()):
                walk.put(copy, field, set() if field.startswith(".") else value)
        return {copy}
    # Decorators and partial() give back something that does what their function does.
    functions = {t for t in inputs if t.kind in (Kind.FUNCTION, Kind.CLASS)}
    if functions:
        return functions | returned | {walk.holding(site, Kind.FOREIGN, returned, made)}
    if arrays:
        return {walk.holding(site, Kind.FOREIGN, held, made)}
    # Anything else may be, or may hold, anything that it was given.
    kept = {it for it in held | given.all() | returned if it.kind is not Kind.LIBRARY}
    return {walk.holding(site, Kind.FOREIGN, kept, made), *kept}


def _special(walk: "Calls", name: str, given: Arguments) -> Value | None:
    """The few functions that look at scopes, classes or whole objects."""
    module, site = walk.module(), given.node
    first = given.positional[0] if given.positional else set()
    match name:
        case "globals" | "vars" | "locals" if not first:
            return {module if name == "globals" else walk.scope}
        case "vars":
            return first
        case "eval" | "exec":
            # The code is in a string, so any name that a string of the file holds may be meant.
            found: Value = set().union(*(walk.load(module, word) for word in walk.quoted()))
            walk.hand_over(found, site)
            if name == "exec":
                walk.change([module], ITEMS)
            return found
        case "decimal.getcontext":
            return {walk.library(f"{name}()")}
        case "super":
            return walk.inherited(site)
        case "type" if len(given.positional) == 1:
            return {cls for thing in first for cls in thing.fields[CLASSES]}
        case "getattr":
            names = {word for thing in first for word in walk.attribute_names(thing)} | {ITEMS}
            match site:
                case ast.Call(args=[_, ast.Constant(str(word)), *_]):
                    names = {word}
            default = set().union(*given.positional[2:])
            return default.union(*(walk.attribute(first, word, site) for word in names))
        case "setattr" | "delattr":
            for thing in first:
                for word in walk.attribute_names(thing) & {*thing.fields} | {ITEMS}:
                    walk.change([thing], word, set().union(*given.positional[2:]))
            return set()
        case "functools.partial" | "dataclasses.field":
            return {walk.holding(site, Kind.FOREIGN, given.all(), f"{name}()")}
        case "collections.defaultdict":
            blank = walk.make((site, "default"), Kind.CONTAINER)
            blank.many = True
            given_items = walk.items(given.positional[1] if given.positional[1:] else ())
            items = given_items.union(walk.items(given_items), *given.keywords.values())
            items |= walk.hand_over(given.all(), site)
            return {walk.holding(site, Kind.CONTAINER, items | {blank})}
        case "collections.namedtuple":
            walk.hand_over(given.all(), site)
            return {walk.library(f"{name}()")}
        case "collections.namedtuple()":
            return {walk.holding(site, Kind.FOREIGN, given.all())}
        case "copy.deepcopy":
            walk.hand_over(first, site)
            copy = walk.make(site, Kind.FOREIGN, f"{name}()")
            copy.many = True
            walk.put(copy, ITEMS, {copy})
            walk.put(copy, CLASSES, {t for t in reach(first) if t.kind is Kind.CLASS})
            return {copy}
    return None


def _open(walk: "Calls", given: Arguments, method: bool) -> str | None:
    """Treat a file as a variable, so that reading what a skipped statement writes is noticed."""
    if not isinstance(call := given.node, ast.Call):
        return None
    modes = [*call.args[1 - method :][:1], *(k.value for k in call.keywords if k.arg == "mode")]
    file = ast.unparse(call.func if method or not call.args else call.args[0])
    if all(isinstance(m, ast.Constant) and not set(str(m.value)) & set("wax+") for m in modes):
        walk.load(walk.disk, f"the file {file}")
        return None
    walk.change([walk.disk], f"the file {file}")
    return WRITES
