"""A check pairs one use of a header with its reference. A driver is the C++ that makes a header's checks callable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hipcompat.reference import Array
from hipcompat.verification.evaluator.memory import ByteOrder
from hipcompat.verification.hardware import Processor
from hipcompat.verification.inputs import sample
from hipcompat.verification.kinds import Kind

ARGUMENTS = "abc"


@dataclass(frozen=True)
class Configuration:
    name: str
    flags: tuple[str, ...] = ()
    stand_ins: tuple[tuple[str, str], ...] = ()
    """The name and text of each platform header that it supplies itself, in place of the model's."""
    is_compiled: bool = False
    """Whether the user's compiler builds it, instead of the evaluator interpreting it."""
    is_macros_only: bool = False
    """Whether the header is only preprocessed, which is much quicker."""
    byte_order: ByteOrder = "little"
    processor: Processor = field(default_factory=Processor)


X86 = "--target=x86_64-linux-gnu"
LITTLE_ENDIAN = Configuration("little-endian", (X86,))
BIG_ENDIAN = Configuration("big-endian", ("--target=aarch64_be-linux-gnu",), byte_order="big")
CUDA_FLAGS = (X86, "-D__CUDACC__", "-D__host__=", "-D__device__=")
OLD_COMPILER = Configuration("no __has_builtin", (X86, "-U__has_builtin"))
COMPILED = Configuration("compiled", is_compiled=True)


@dataclass(frozen=True)
class Check:
    function: str
    """The name that --only takes."""
    case: str
    parameters: tuple[Kind, ...]
    result: Kind
    expression: str
    """C++ in terms of the arguments a, b and c, whose type must be the result's exactly."""
    reference: Callable[..., Array]
    configurations: tuple[Configuration, ...]
    setup: str = ""
    """Statements that come before the expression."""
    inputs: Callable[[], list[Array]] | None = None
    """In place of the usual ones for these parameters."""
    asks_for_error: bool = False
    """If so, the result is whether the expression fails to compile."""

    @property
    def widths(self) -> list[int]:
        return [kind.width for kind in self.parameters]

    @property
    def width(self) -> int:
        return sum(self.widths)

    def sample(self) -> list[Array]:
        return self.inputs() if self.inputs else sample(self.parameters, self.result.format)


@dataclass(frozen=True)
class Suite:
    prelude: str
    checks: tuple[Check, ...]


def call(name: str, count: int) -> str:
    return f"{name}({', '.join(ARGUMENTS[:count])})"


# The driver shares no code with the header: it moves bits with memcpy alone.
_PRELUDE = """\
#if !defined(VERIFY_QUALIFIER)
#define VERIFY_QUALIFIER
#endif
typedef unsigned long long verify_word;
namespace verify_detail {
template <class A, class B> struct same { static constexpr bool value = false; };
template <class A> struct same<A, A> { static constexpr bool value = true; };
template <int Size> struct sized;
template <> struct sized<1> { typedef unsigned char type; };
template <> struct sized<2> { typedef unsigned short type; };
template <> struct sized<4> { typedef unsigned type; };
template <> struct sized<8> { typedef verify_word type; };
template <class T> VERIFY_QUALIFIER T from_bits(verify_word wide) {
  const auto bits = static_cast<typename sized<sizeof(T)>::type>(wide);
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}
template <class T> VERIFY_QUALIFIER verify_word to_bits(const T& value) {
  typename sized<sizeof(T)>::type bits;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}
}
using verify_detail::from_bits;
using verify_detail::same;
using verify_detail::to_bits;
#define VERIFY_CONSTEXPR(...)
#if defined(__has_builtin) && !defined(__NVCC__)
#if __has_builtin(__builtin_bit_cast)
#undef VERIFY_CONSTEXPR
#define VERIFY_CONSTEXPR(...) static_assert((static_cast<void>(__VA_ARGS__), true), "")
#endif
#endif
"""


def entry(number: int) -> str:
    return f"check_{number}"


def driver(prelude: str, checks: Sequence[tuple[int, Check]]) -> str:
    """Its last lines are the checks, one each, so that an error's line tells whose it is."""
    return "\n".join([_PRELUDE + prelude, *(_definition(number, check) for number, check in checks)])


def _definition(number: int, check: Check) -> str:
    named = list(zip(ARGUMENTS, check.parameters, strict=False))
    parameters = ", ".join(f"verify_word {name}_bits" for name, _ in named)
    returned = check.result.cxx if check.result.is_text else "verify_word"
    return " ".join(
        [
            f"VERIFY_QUALIFIER static {returned} {entry(number)}({parameters}) {{",
            *(f"const auto {name} = {kind.decode.format(type=kind.cxx, bits=f'{name}_bits')};" for name, kind in named),
            check.setup,
            f"auto result = {check.expression};",
            f'static_assert(same<decltype(result), {check.result.cxx}>::value, "the result has the wrong type");',
            f"return {check.result.encode}; }}",
        ]
    )
