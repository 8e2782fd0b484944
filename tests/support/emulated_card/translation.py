"""From the PTX of one kernel to a C function that takes one thread on to its next barrier."""

import re

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^"}
_FUNCTIONS = {"sqrt": "sqrt({0})", "rsqrt": "1 / sqrt({0})", "rcp": "1 / {0}", "ex2": "exp2({0})", "lg2": "log2({0})"}
_FUNCTIONS |= {"neg": "-{0}", "mov": "{0}", "cvta": "{0}", "copysign": "copysign({1}, {0})", "selp": "{2} ? {0} : {1}"}
_FUNCTIONS |= {"popc": "__builtin_popcountll({0})", "pow": "pow({0}, {1})"}
# The one function of NVIDIA's library that is not inlined.
_POWER_CALL = r"(?s)\{ // callseq[^}]*?(%fd\d+);[^}]*?(%fd\d+);[^}]*?accurate_pow[^}]*?(%fd\d+),[^}]*\} // callseq \d+"
_COMPARISONS = {"eq": "==", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "ne": "!="}
_ROUNDINGS = {"rzi": "trunc", "rni": "nearbyint", "rmi": "floor", "rpi": "ceil"}
_DIRECTIONS = {"rz": "FE_TOWARDZERO", "rm": "FE_DOWNWARD", "rp": "FE_UPWARD"}
_SPECIAL = {"%tid.x": "thread", "%ctaid.x": "block", "%nctaid.x": "blocks"}


def to_c(name, ptx):
    ptx = re.sub(r"//.*", "", re.sub(_POWER_CALL, r"pow.f64 \3, \1, \2;", ptx))
    head, body = ptx[ptx.index(".entry") :].partition(".func")[0].split("{", 1)
    translator = _Translator()
    widths = [int(bits) // 8 for bits in re.findall(r"\.param \.[uf](\d+)", head)]
    shared = re.findall(r"\.shared \.align \d+ \.b8 (\w+)\[(\d+)\]", ptx)
    declared = "".join(f"static _Alignas(16) char {each}[{size}];" for each, size in shared)
    poison = "".join(f"memset({each}, 255, {size});" for each, size in shared)
    body = re.sub(r"(?m)^\s*[{}]|\}\s*$", "", body)
    code = "\n".join(translator.statement(each.strip()) for each in re.split(r"(?<=[;:])", body) if each.strip())
    jumps = "".join(f"case {number}: goto after_{number};" for number in range(1, translator.barriers + 1))
    return f"""
struct {name}_state {{ Word {", ".join(sorted(translator.registers))}; }};
static const int {name}_widths[] = {{ {", ".join(map(str, widths))}, 0 }};
static int {name}(void *state, int from, const Word *parameters, u32 thread, u32 block, u32 blocks) {{
struct {name}_state *r = state; {declared}
switch (from) {{ case -1: {poison} return 0; {jumps} }}
{code}
}}
"""


class _Translator:
    def __init__(self):
        self.registers, self.barriers = set(), 0

    def statement(self, text):
        if text.startswith("."):
            return ""
        if text.endswith(":"):
            return f"{text[1:]};"
        negated, guard, opcode, rest = re.fullmatch(r"(?:@(!?)(%\w+)\s+)?([\w.]+)\s*(.*);", text, re.S).groups()
        code = self._instruction(opcode.split("."), re.findall(r"\{.*?\}|[^,\s]+", rest))
        return f"if ({negated}{self._read(guard, 'pred')}) {{ {code} }}" if guard else code

    def _instruction(self, parts, operands):
        name, kind = parts[0], parts[-1]
        match name:
            case "ret":
                return "return 0;"
            case "bra":
                return f"goto {operands[0][1:]};"
            case "bar":
                self.barriers += 1
                return f"return {self.barriers}; after_{self.barriers}:;"
            case "ld" if "param" in parts:
                return f"{self._register(operands[0])} = parameters[{operands[1][:-1].rpartition('_')[2]}];"
            case "ld" if operands[0].startswith("{"):
                registers = re.findall(r"%\w+", operands[0])
                first = self._memory(operands[1], kind, len(registers))
                return "".join(self._write(each, kind, f"(&{first})[{at}]") for at, each in enumerate(registers))
            case "ld":
                return self._write(operands[0], kind, self._memory(operands[1], kind))
            case "st":
                return f"{self._memory(operands[0], kind)} = {self._read(operands[1], kind)};"
            case "mov" if operands[0].startswith("{"):
                whole = self._read(operands[1], "b64")
                halves = re.findall(r"%\w+", operands[0])
                return "".join(self._write(half, "b32", f"{whole} >> {32 * at}") for at, half in enumerate(halves))
            case "mov" if operands[1].startswith("{"):
                low, high = (self._read(half, "b32") for half in re.findall(r"[%\w-]+", operands[1]))
                return self._write(operands[0], "b64", f"{low} | (u64){high} << 32")
            case "cvt":
                return self._write(operands[0], parts[-2], _converted(parts, self._read(operands[1], kind)))
        values = [self._read(each, "pred" if each.startswith("%p") else kind) for each in operands[1:]]
        if name == "setp":
            return self._write(operands[0], "pred", _compared(parts[1], kind, *values))
        result_kind = f"{kind[0]}{2 * int(kind[1:])}" if "wide" in parts else kind
        if name == "mad":
            values[2] = self._read(operands[3], result_kind)
        if name in ("shl", "shr"):
            values[1] = self._read(operands[2], "u32")
        code = self._write(operands[0], result_kind, _computed(parts, *values))
        direction = next((_DIRECTIONS[each] for each in parts if each in _DIRECTIONS), None)
        return f"ROUNDED({direction}, {code})" if direction else code

    def _register(self, name):
        self.registers.add(name := name.lstrip("%"))
        return f"r->{name}"

    def _read(self, text, kind):
        if re.fullmatch(r"0[fd][0-9A-F]+", text):
            return f"((Word){{.u64 = 0x{text[2:]}ull}}).{_type(kind)}"
        if text.startswith("%") and text not in _SPECIAL:
            return f"{self._register(text)}.{_type(kind)}"
        return f"(({_type(kind)})({_SPECIAL.get(text, text)}{'ull' * text[-1].isdigit() * (text[0] != '_')}))"

    def _write(self, register, kind, value):
        """Whole numbers are extended to the register's width, as a load or a conversion does."""
        member = kind if kind[0] == "f" else "s64"
        return f"{self._register(register)}.{member} = ({_type(kind)})({value});"

    def _memory(self, text, kind, count=1):
        base, _, offset = text.strip("[]").partition("+")
        # Shared addresses are held in 32 bits, and all lie within 2 GB of this library's own.
        is_short = re.fullmatch(r"%r\d+", base)
        address = f"widened({self._read(base, 'u32')})" if is_short else self._read(base, "u64")
        return f"*({_type(kind)} *)aligned({address} + ({offset or 0}), {count} * sizeof({_type(kind)}))"


def _type(kind):
    return "u64" if kind == "pred" else kind.replace("b", "u")


def _computed(parts, *values):
    name, kind, (a, b, c) = parts[0], parts[-1], (*values, None, None)[:3]
    is_real, suffix = kind[0] == "f", "f" * (kind == "f32")
    wide = "__int128" if "hi" in parts else f"{kind[0]}64"
    if name in ("mul", "mad") and not is_real:
        return f"(({wide}){a} * {b}{f' >> {kind[1:]}' * ('hi' in parts)}){f' + {c}' * (name == 'mad')}"
    if name in _OPERATORS:
        return f"{a} {_OPERATORS[name]} {b}"
    if name in ("min", "max"):
        return f"f{name}{suffix}({a}, {b})" if is_real else f"{a} {'<' if name == 'min' else '>'} {b} ? {a} : {b}"
    others = {
        "fma": f"fma{suffix}({a}, {b}, {c})",
        "abs": f"fabs({a})" if is_real else f"{a} < 0 ? -{a} : {a}",
        "not": f"!{a}" if kind == "pred" else f"~{a}",
        "shl": f"{b} >= {kind[1:]} ? 0 : (u64){a} << {b}",
        "shr": f"(__int128){a} >> ({b} > 64 ? 64 : {b})",
        "bfe": f"({a} >> {b}) & ((1ull << {c}) - 1)"
        if kind[0] == "u"
        else f"(s64)((u64){a} << (64 - {b} - {c})) >> (64 - {c})",
        "bfi": f"({b} & ~(((1ull << {values[-1]}) - 1) << {c})) | (({a} & ((1ull << {values[-1]}) - 1)) << {c})",
    }
    if kind == "pred" and name == "mov":
        return f"!!{a}"
    return others[name] if name in others else _FUNCTIONS[name].format(*values)


def _compared(test, kind, a, b):
    unordered = f"(isnan({a}) || isnan({b}))" if kind[0] == "f" else "0"
    if test in ("nan", "num"):
        return "!" * (test == "num") + unordered
    plain = f"{a} {_COMPARISONS[test[:2]]} {b}"
    return f"{unordered} || {plain}" if test.endswith("u") else f"!{unordered} && {plain}"


def _converted(parts, value):
    target, source = parts[-2:]
    for rounding in set(parts) & set(_ROUNDINGS):
        value = f"{_ROUNDINGS[rounding]}({value})"
    if source[0] == "f" and target[0] != "f":
        return f"saturated({value}, {target[1:]}, {int(target[0] == 's')})"
    return f"fmin(fmax({value}, 0), 1)" if "sat" in parts else value
