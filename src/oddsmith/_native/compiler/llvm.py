"""The low-level IR as LLVM's text.

Every function returns its result and whether it trapped. In a template, `{0}` is an operand, `{r}`
the result and the stem of temporaries, and `{trap}` the label that a failed check leads to.
"""

from collections.abc import Iterable

from oddsmith._native.compiler.code import CONTEXT, NO_SITE, Block, Code, Operand, Slot, live_after
from oddsmith._native.layout import LANES, place_of
from oddsmith._native.runtime.intrinsics import SELDOM

_CONTEXT = "%context"
_PAIR = "{{i64, i1}}"
_CHECK = "\nbr i1 {r}t, label %{trap}, label {r}k, !prof !0\n{label}k:"
_FLOAT = "{r}a = bitcast i64 {0} to double\n"
_FLOATS = _FLOAT + "{r}b = bitcast i64 {1} to double\n"
_BITS = "\n{r} = bitcast double {r}f to i64"
_WIDENED = "\n{r} = zext i1 {r}c to i64"
_POINTER = "{r}q = inttoptr i64 {0} to ptr\n"
_UNPAIRED = f"\n{{r}} = extractvalue {_PAIR} {{r}}p, 0\n{{r}}t = extractvalue {_PAIR} {{r}}p, 1"
_SIGNS_DIFFER = (
    "{r}m = srem i64 {0}, {1}\n{r}x = xor i64 {r}m, {1}\n{r}n = icmp slt i64 {r}x, 0\n"
    "{r}z = icmp ne i64 {r}m, 0\n{r}c = and i1 {r}n, {r}z\n"
)

_ITEM, _FIELD, _HEADER = (f", !tbaa !{number}" for number in (2, 3, 4))
"""LLVM is told that arrays' items, records' fields and values' headers never overlap."""

_TESTING = frozenset({"guard", "branch", "select"})
"""The operations whose first operand is a single bit."""

UNARY_MATH = ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "acos", "asin", "atan")
_ROUNDINGS = ("floor", "ceil", "rint", "fabs")
_BINARY_MATH = ("pow", "fmod", "atan2")

TEMPLATES = {
    "select": "{r} = select i1 {0}, i64 {1}, i64 {2}",
    "floordiv": _SIGNS_DIFFER
    + "{r}d = sdiv i64 {0}, {1}\n{r}s = sext i1 {r}c to i64\n{r} = add i64 {r}d, {r}s",
    "mod": _SIGNS_DIFFER + "{r}s = select i1 {r}c, i64 {1}, i64 0\n{r} = add i64 {r}m, {r}s",
    "fold_product": "{r}a = zext i64 {0} to i128\n{r}b = zext i64 {1} to i128\n"
    "{r}m = mul i128 {r}a, {r}b\n{r}s = lshr i128 {r}m, 64\n{r}x = xor i128 {r}m, {r}s\n"
    "{r} = trunc i128 {r}x to i64",
    "leading_zeros": "{r} = call i64 @llvm.ctlz.i64(i64 {0}, i1 0)",
    "sitofp": "{r}f = sitofp i64 {0} to double" + _BITS,
    "fptosi": _FLOAT + "{r}i = fptosi double {r}a to i64\n{r} = freeze i64 {r}i",
    # Volatile, so that LLVM makes neither a call nor vectors of a short loop.
    "load_once": _POINTER
    + "{r}p = getelementptr i64, ptr {r}q, i64 {1}\n{r} = load volatile i64, ptr {r}p, align 1"
    + _ITEM,
    "load_float64": _POINTER
    + "{r}p = getelementptr double, ptr {r}q, i64 {1}\n{r}f = load double, ptr {r}p"
    + _ITEM
    + _BITS,
    "store_float64": _POINTER + "{r}p = getelementptr double, ptr {r}q, i64 {1}\n"
    "{r}f = bitcast i64 {2} to double\nstore double {r}f, ptr {r}p" + _ITEM,
    "prefetch": _POINTER + "call void @llvm.prefetch.p0(ptr {r}q, i32 0, i32 3, i32 1)",
    "memmove": _POINTER + "{r}s = inttoptr i64 {1} to ptr\n"
    "call void @llvm.memmove.p0.p0.i64(ptr {r}q, ptr {r}s, i64 {2}, i1 0)",
    "memset": _POINTER
    + "{r}b = trunc i64 {1} to i8\ncall void @llvm.memset.p0.i64(ptr {r}q, i8 {r}b, i64 {2}, i1 0)",
    "realloc": _POINTER + "{r}p = call ptr @realloc(ptr {r}q, i64 {1})\n"
    "{r} = ptrtoint ptr {r}p to i64",
    "memadvise": _POINTER + "{r}e = call i32 @madvise(ptr {r}q, i64 {1}, i32 {2})",
    "free": _POINTER + "call void @free(ptr {r}q)",
    "guard": "br i1 {0}, label {r}k, label %{trap}, !prof !5\n{label}k:",
    "run": _POINTER + f"{{r}}p = call {_PAIR} {{r}}q(i64 %context)\n"
    f"{{r}}t = extractvalue {_PAIR} {{r}}p, 1\n{{r}}c = xor i1 {{r}}t, 1" + _WIDENED,
    "return": f"{{r}}p = insertvalue {_PAIR} zeroinitializer, i64 {{0}}, 0\nret {_PAIR} {{r}}p",
    "trap": "br label %{trap}",
    "jump": "br label %b{to[0].number}",
    "branch": "br i1 {0}, label %b{to[0].number}, label %b{to[1].number}",
}


def _spread(name: str, scalar: str, kind: str = "i64") -> str:
    """`{r}name` holds the scalar in each lane of a vector."""
    vector = f"<{LANES} x {kind}>"
    return (
        f"{{r}}{name}1 = insertelement {vector} poison, {kind} {scalar}, i32 0\n{{r}}{name} = "
        f"shufflevector {vector} {{r}}{name}1, {vector} poison, <8 x i32> zeroinitializer\n"
    )


def _loaded(address: str, end: str, start: str) -> str:
    """`{r}v` holds the words at an address in the lanes `{r}m` from start to end, and else 0."""
    numbers = f"<{', '.join(f'i64 {lane}' for lane in range(LANES))}>"
    return (
        f"{_spread('l', start)}{_spread('h', end)}{{r}}s = inttoptr i64 {address} to ptr\n"
        f"{{r}}a = icmp sle <8 x i64> {{r}}l, {numbers}\n"
        f"{{r}}b = icmp sgt <8 x i64> {{r}}h, {numbers}\n{{r}}m = and <8 x i1> {{r}}a, {{r}}b\n"
        "{r}v = call <8 x i64> @llvm.masked.load.v8i64.p0"
        "(ptr {r}s, i32 8, <8 x i1> {r}m, <8 x i64> zeroinitializer)\n"
    )


# (to, source, start, end, factor): adds a multiple of some lanes of floats to a whole vector.
TEMPLATES["store_axpy"] = (
    _POINTER
    + _loaded("{1}", "{3}", "{2}")
    + "{r}d = bitcast i64 {4} to double\n"
    + _spread("f", "{r}d", "double")
    + "{r}x = bitcast <8 x i64> {r}v to <8 x double>\n{r}p = fmul <8 x double> {r}x, {r}f\n"
    "{r}y = load <8 x double>, ptr {r}q, align 8\n{r}z = fadd <8 x double> {r}y, {r}p\n"
    "store <8 x double> {r}z, ptr {r}q, align 8"
)
for _name in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"):
    TEMPLATES[_name] = f"{{r}} = {_name} i64 {{0}}, {{1}}"
for _name in ("add", "sub", "mul"):
    _call = f"{{r}}p = call {_PAIR} @llvm.s{_name}.with.overflow.i64(i64 {{0}}, i64 {{1}})"
    TEMPLATES[f"{_name}?"] = _call + _UNPAIRED + _CHECK
for _name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ule", "ult"):
    TEMPLATES[_name] = f"{{r}}c = icmp {_name} i64 {{0}}, {{1}}" + _WIDENED
for _name in ("fadd", "fsub", "fmul", "fdiv"):
    TEMPLATES[_name] = _FLOATS + f"{{r}}f = {_name} double {{r}}a, {{r}}b" + _BITS
for _name in ("oeq", "une", "olt", "ole", "ogt", "oge"):
    TEMPLATES[_name] = _FLOATS + f"{{r}}c = fcmp {_name} double {{r}}a, {{r}}b" + _WIDENED
for _name in (*UNARY_MATH, *_ROUNDINGS):
    _callee = f"llvm.{_name}.f64" if _name in (*_ROUNDINGS, "sqrt") else _name
    _call = f"{{r}}f = call double @{_callee}(double {{r}}a)" + " nobuiltin" * (_callee == _name)
    TEMPLATES[_name] = _FLOAT + _call + _BITS
for _name in _BINARY_MATH:
    _call = f"{{r}}f = call double @{_name}(double {{r}}a, double {{r}}b) nobuiltin"
    TEMPLATES[_name] = _FLOATS + _call + _BITS
for _name, _bits, _region in (
    *((f"int{bits}", bits, _ITEM) for bits in (8, 16, 32, 64)),
    *(("field", 64, _FIELD), ("header", 64, _HEADER), ("word", 64, "")),
):
    _at = _POINTER + f"{{r}}p = getelementptr i{_bits}, ptr {{r}}q, i64 {{1}}\n"
    _end = f"ptr {{r}}p, align 1{_region}"
    if _bits == 64:
        TEMPLATES[f"load_{_name}"] = f"{_at}{{r}} = load i64, {_end}"
        TEMPLATES[f"store_{_name}"] = f"{_at}store i64 {{2}}, {_end}"
    else:
        _int = f"i{_bits}"
        TEMPLATES[f"load_{_name}"] = (
            f"{_at}{{r}}v = load {_int}, {_end}\n{{r}} = sext {_int} {{r}}v to i64"
        )
        TEMPLATES[f"store_{_name}"] = (
            f"{_at}{{r}}v = trunc i64 {{2}} to {_int}\nstore {_int} {{r}}v, {_end}"
        )
_CALL = f"{{r}}p = call {_PAIR} @{{symbol}}({{arguments}})" + _UNPAIRED + _CHECK
TEMPLATES["call"] = TEMPLATES["pure call"] = _CALL

_DECLARATIONS = [
    '!0 = !{!"branch_weights", i32 1, i32 100000}',
    '!5 = !{!"branch_weights", i32 100000, i32 1}',
    '!1 = !{!"memory"}',
    *(f'!{n} = !{{!1{n}, !1{n}, i64 0}}\n!1{n} = !{{!"region {n}", !1, i64 0}}' for n in (2, 3, 4)),
    "declare ptr @realloc(ptr, i64)",
    "declare void @free(ptr)",
    "declare i32 @madvise(ptr, i64, i32)",
    "declare <8 x i64> @llvm.masked.load.v8i64.p0(ptr, i32, <8 x i1>, <8 x i64>)",
    "declare i64 @llvm.ctlz.i64(i64, i1)",
    "declare void @llvm.prefetch.p0(ptr, i32, i32, i32)",
    "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)",
    "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
    *(
        f"declare {{i64, i1}} @llvm.s{op}.with.overflow.i64(i64, i64)"
        for op in ("add", "sub", "mul")
    ),
    *(f"declare double @llvm.{name}.f64(double)" for name in (*_ROUNDINGS, "sqrt")),
    *(f"declare double @{name}(double)" for name in UNARY_MATH),
    *(f"declare double @{name}(double, double)" for name in _BINARY_MATH),
]


def module_text(functions: Iterable[Code]) -> str:
    """The functions, and a declaration of any other that they call."""
    lines, called, defined = list(_DECLARATIONS), dict[str, int](), set[str]()
    for code in functions:
        _Writer(lines, called).function(code)
        defined.add(code.symbol)
    for symbol, count in called.items():
        if symbol not in defined:
            lines.append(f"declare {{i64, i1}} @{symbol}({', '.join(['i64'] * count)})")
    return "\n".join(lines)


class _Writer:
    """Slots that cross blocks are allocas, which LLVM turns back into registers."""

    def __init__(self, lines: list[str], called: dict[str, int]) -> None:
        self._lines, self._called = lines, called
        self._sites: set[int] = set()

    def function(self, code: Code) -> None:
        blocks, lines, crossing = code.analyse(), self._lines, 0
        for block in blocks:
            crossing |= block.live
        given = sum(1 << slot.number for slot in code.parameters)
        assert not code.entry.live & ~given, "a slot is read before it is written"
        parameters = ["i64 %context", *(f"i64 %p{slot.number}" for slot in code.parameters)]
        traits = "nounwind" + " noinline" * code.symbol.endswith(SELDOM)
        lines.append(f"define {{i64, i1}} @{code.symbol}({', '.join(parameters)}) {traits} {{")
        lines += [f"%s{s.number} = alloca i64" for s in code.slots if crossing >> s.number & 1]
        for slot in code.parameters:
            if crossing >> slot.number & 1:
                lines.append(f"store i64 %p{slot.number}, ptr %s{slot.number}")
        lines.append(f"br label %b{code.entry.number}")
        for block in blocks:
            self._block(block)
        self._traps()
        lines.append("}")

    def _traps(self) -> None:
        for site in sorted(self._sites):
            self._lines.append(f"t{site}:")
            if site != NO_SITE:
                place = _CONTEXT, place_of("trap"), site
                self._lines.append(TEMPLATES["store_field"].format(*place, r=f"%t{site}"))
            self._lines.append("ret {i64, i1} {i64 0, i1 1}")

    def _block(self, block: Block) -> None:
        lines, live = self._lines, live_after(block)
        lines.append(f"b{block.number}:")
        held: dict[Slot, str] = {CONTEXT: _CONTEXT}

        def name_of(operand: Operand) -> str:
            if not isinstance(operand, Slot):
                return str(operand)
            if operand not in held:
                held[operand] = f"%v{len(lines)}"
                lines.append(f"{held[operand]} = load i64, ptr %s{operand.number}")
            return held[operand]

        widened: set[str] = set()
        for operation, result, operands, site, symbol in block.steps:
            names = list(map(name_of, operands))
            if operation in _TESTING and names[0] in widened:
                names[0] += "c"
            elif operation in _TESTING:
                lines.append(f"%v{len(lines)} = icmp ne i64 {names[0]}, 0")
                names[0] = f"%v{len(lines) - 1}"
            name = f"%v{len(lines)}"
            if operation == "copy":
                name = names[0]
            elif operation == "switch":
                ways = (f"i64 {i}, label %b{to.number}" for i, to in enumerate(block.successors))
                first = block.successors[0].number
                lines.append(f"switch i64 {names[0]}, label %b{first} [{' '.join(ways)}]")
            else:
                template, arguments = TEMPLATES[operation], ""
                if "{trap}" in template:
                    self._sites.add(site)
                if template.endswith(_WIDENED):
                    widened.add(name)
                if symbol:
                    self._called[symbol] = len(names) + 1
                    arguments = ", ".join(f"i64 {each}" for each in [_CONTEXT, *names])
                holes = {"trap": f"t{site}", "symbol": symbol, "arguments": arguments}
                lines.append(
                    template.format(*names, r=name, label=name[1:], to=block.successors, **holes)
                )
            if result is not None:
                held[result] = name
                if live >> result.number & 1:
                    lines.append(f"store i64 {name}, ptr %s{result.number}")
