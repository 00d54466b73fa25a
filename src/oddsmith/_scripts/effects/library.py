"""What is known of libraries: which calls leave their arguments alone, and which act outside."""

import re
from enum import Enum, auto

DRAWS = "draws random numbers"
SEEDS = "seeds a generator"
CONDITIONS = "calls given or decide"
PRINTS = "prints"
WAITS = "waits"
ASKS = "asks for input"
WRITES = "writes a file"
PLOTS = "draws a picture"
REACHES_OUT = "reaches outside the script"
OUTWARD = (ASKS, WRITES, PLOTS, REACHES_OUT)
"""What must not happen while a script is loaded, nor in each of many plays."""

PLOTTING = ("matplotlib", "seaborn", "plotly", "bokeh", "altair", "turtle", "tkinter", "pygame")


class Role(Enum):
    MEASURES = auto()
    """Looks at no item, and gives a constant."""
    READS = auto()
    """May look at everything, and gives a constant."""
    COPIES = auto()
    """Gives a new container of the items."""
    PICKS = auto()
    """Gives an item, or one of its arguments."""
    STREAMS = auto()
    """Gives a lazy or live view of the items, perhaps in groups."""
    COMPUTES = auto()
    """Changes nothing, and gives anything that it was handed or a part of that."""
    ADDS = auto()
    SHUFFLES = auto()
    CLEARS = auto()
    CHANGES = auto()
    """Changes its object or first argument, but not the items of that."""
    UNKNOWN = auto()


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.replace(".", r"\.").replace("*", ".*").split()))


# These are matched against a whole name, such as "numpy.random.randint".
_SEEDING = "seed Random SystemRandom default_rng RandomState Generator SeedSequence PCG* MT* spawn"
_DEEDS = {
    CONDITIONS: _any_of("*.(given|decide)"),
    SEEDS: _any_of(f"*random*.({'|'.join(_SEEDING.split())})"),
    DRAWS: _any_of("(*.)?_?random.[a-zR]* secrets.* os.urandom uuid.uuid4 *.rvs"),
    ASKS: _any_of("builtins.input getpass.* sys.stdin.* fileinput.* click.prompt"),
    PLOTS: _any_of(f"({'|'.join(PLOTTING)}|pylab).* *.(plot|hist|savefig) PIL.*.show"),
    WRITES: _any_of(
        "shutil.(copy*|move|rmtree) (os|posix|nt).(remove|unlink|rename|replace|rmdir|m*dirs?) "
        "numpy.(*.)?save* *.(write_text|write_bytes|unlink|touch|mkdir|tofile|save) h5py.* "
        "*.to_(excel|pickle|parquet|feather|hdf|sql|csv) _?sqlite3.connect shelve.open"
    ),
    REACHES_OUT: _any_of(
        "subprocess.* (os|posix|nt).(system|popen|fork|exec*|spawn*) socket.* urllib.request.* "
        "requests.* webbrowser.* multiprocessing.* concurrent.* threading.Thread joblib.Parallel"
    ),
    WAITS: _any_of("time.sleep"),
    PRINTS: _any_of("builtins.(print|display) pprint.* sys.std(out|err).* logging.* rich.*"),
}
_READERS = _any_of("c?math.* time.* _?datetime.* fractions.* decimal.* json.dump* _?warnings.*")
_HARMLESS = _any_of(
    "(builtins|numpy|scipy|pandas|sympy|statistics|_?collections|_?heapq|_?bisect|re|string|typing"
    "|json|_?csv|_?functools|itertools|tqdm|tabulate|timeit|textwrap|dataclasses|oddsmith|_?random"
    "|numba|enum|_?io|argparse|container|constant).* copy.copy "
    "_?operator.(itemgetter|attrgetter|add|sub|mul|truediv|eq|ne|lt|le|gt|ge)"
)

# These are matched against the last part of the name.
_ROLES = {
    Role.ADDS: _any_of("append appendleft add insert heappush insort*"),
    Role.SHUFFLES: _any_of("shuffle"),
    Role.CLEARS: _any_of("clear"),
    Role.CHANGES: _any_of(
        "pop* extend* *update subtract remove discard setdefault move_to_end sort reverse rotate "
        "heap* fill fill_diagonal put* place copyto at resize partition byteswap send close read "
        "readline* seek truncate write* draw deal add_* set_* set(field|flags) __(set|del)*__ "
        "__i(?!ter)*__ __next__ register"
    ),
    Role.MEASURES: _any_of("len range isinstance issubclass callable id hasattr trange"),
    Role.READS: _any_of(
        "int float str bool repr format hash ord chr bin count index join fmean bisect* "
        "array_equal getrandbits randrange"
    ),
    Role.COPIES: _any_of(
        "list sorted tuple set frozenset dict deque Counter OrderedDict copy sample choices deck "
        "union intersection difference tolist nlargest nsmallest sum array zeros* ones* full* "
        "arange where cumsum unique permutation concatenate any all abs round mean std argm* "
        "randint integers random uniform count_nonzero searchsorted bincount astype tile delete"
    ),
    Role.PICKS: _any_of("min max get choice next"),
    Role.STREAMS: _any_of(
        "iter map filter zip enumerate reversed items keys values most_common elements tqdm"
    ),
}
LOOKS_INSIDE = _any_of("sorted set frozenset Counter min max sum any all abs round mean n*est")
"""Those that copy or pick, and also compare or add up the items."""
FLATTENS = _any_of("dict OrderedDict sum from_iterable starmap update")
"""Those that may take the items of the items."""


def deed_of(name: str) -> str | None:
    return next((deed for deed, names in _DEEDS.items() if names.fullmatch(name)), None)


def role_of(name: str, *, method: bool) -> Role:
    """`name` starts with "container." or "constant." for the methods of built-in values."""
    word = name.rpartition(".")[2]
    if _READERS.fullmatch(name) or deed_of(name) in (PRINTS, PLOTS, CONDITIONS):
        return Role.COPIES if word == "decide" else Role.READS
    if not _HARMLESS.fullmatch(name):
        return Role.COMPUTES if deed_of(name) in (ASKS, WRITES, DRAWS) else Role.UNKNOWN
    if name.startswith("itertools.") and not method:
        return Role.COMPUTES if word in ("repeat", "accumulate", "zip_longest") else Role.STREAMS
    if name.startswith("numpy.") and not method and "ndarray" not in name:
        if word in ("append", "insert", "add", "subtract", "sort", "partition", "resize"):
            return Role.COPIES
    return next((role for role, words in _ROLES.items() if words.fullmatch(word)), Role.COMPUTES)
