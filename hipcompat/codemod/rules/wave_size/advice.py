"""What a proven use of the wave size needs, and which fix gives it that."""

import re
from enum import Enum

from hipcompat.codemod.project import build_files, macro_hazards
from hipcompat.codemod.project.expansion import enclosing_calls
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Advice, BlindSpot, Candidate, Doubt, Evidence, Fix, NoFix, Verdict
from hipcompat.codemod.rules.wave_size import macros
from hipcompat.codemod.rules.wave_size.namesakes import BUILT_IN, has_namesake, has_stand_in, is_shadowed_at_a_use
from hipcompat.codemod.rules.wave_size.readers import is_device_pass_only, is_for_device_alone
from hipcompat.codemod.rules.wave_size.sites import is_qualified
from hipcompat.codemod.rules.wave_size.unseen import is_taken_by_type
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constant_contexts import needs_constant
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.patterns import regex

_SPIRV, _WAVE_64 = regex(rb"amdgcnspirv"), regex(rb"-mwavefrontsize(?:64|\$|\{)")
_WORD = regex(rb"\w*")
_NOT_CONSTANT = regex(
    r"\A.*(?:(?<!non-)constant|constexpr|variable length|dynamic initialization|integer type|template argument)"
    r"|explicitly-specified|implicitly captured"
)
_ON_THE_HOST = regex(r"'operator int' in __host__|to 'dim3'")
_NARROWED = regex(r"cannot be narrowed from type '[^']*'(?: \(aka '[^']*'\))? to '(?:[^']*' \(aka ')?([\w ]+)'")
_UNKNOWN_SIDE = BlindSpot("a macro that was not found decides whether some functions are device code; pass -I or -p")
_UNKNOWN_HEAD = Doubt("a macro that was not found decides whether its function is device code; pass -I or -p")


class _Need(Enum):
    CONSTANT = "not a constant"
    PLAIN_INT = "not an `int`"
    HOST = "for device code only"


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Verdict:
    source, offset = candidate.source, candidate.offset
    if candidate.advice:
        return candidate.advice
    if macros.is_fallback(source, offset):
        change = "once the compiler stops defining this macro, this value applies to every GPU"
        return Advice(change, NoFix(_choice(project)))
    name = _WORD.findall(source.masked, offset, offset + 200)[0]
    is_presumed = Fact.AFTER_ERROR in evidence.facts and not evidence.errors
    if is_presumed and evidence.facts.isdisjoint([Fact.WARP_SIZE, Fact.SKIPPED]):
        return None  # the name is another's
    need = _Need.HOST if is_presumed else _need(project, candidate, name, evidence.errors)
    if name in macros.NAMES:
        change = macros.change(name)
    elif need is _Need.HOST and any(is_device_pass_only(*each) for each in _ways_in(project, source, offset)):
        return None  # its branch was forced on in the host pass
    elif need is _Need.HOST and Fact.UNKNOWN_QUALIFIER in evidence.facts:
        return _UNKNOWN_HEAD if is_presumed else _UNKNOWN_SIDE
    else:
        change = f"`warpSize` is {need.value} from HIP 7"
    if reason := _obstacle(project, candidate, name, need, evidence):
        return Advice(change, NoFix(reason))
    code = source.code_at(offset)
    span = Span(scope.start if code and (scope := code.before(offset)).text == b"::" else offset, offset + len(name))
    if need is _Need.PLAIN_INT:
        return Advice(change, _cast(candidate, name, span, evidence.errors))
    return _constant(project, change, name, span)


def _ways_in(project: Project, source: Source, offset: int) -> list[tuple[Source, int]]:
    """The place itself, and the definition of a macro around it that does not drop it as others do."""
    return [(source, offset), *macro_hazards.keeping_definitions(project, source, offset)]


def _need(project: Project, candidate: Candidate, name: bytes, errors: list[str]) -> _Need:
    """A constant is wrong under SPIR-V and `-mwavefrontsize64`, so it is only for code that needs one."""
    source, offset = candidate.source, candidate.offset
    places = [at for at in (offset, *candidate.readers) if source.code_at(at)]
    # Clang misses a constant in a template that it did not instantiate, and in what it took for host code.
    is_host = bool(errors) and all(map(_ON_THE_HOST.search, errors))
    is_unseen = any(
        (is_host or source.is_generic(at) or b"template" in source.scopes.lead(at)) and needs_constant(source, at)
        for at in places
    )
    is_cast = re.search(rb"static_cast<[\w ]+>\(\Z", source.masked[max(0, offset - 40) : offset])
    if offset not in places or is_unseen or is_cast or any(map(_NOT_CONSTANT.search, errors)):
        return _Need.CONSTANT
    if name in macros.NAMES:
        is_hidden = has_namesake(project, source)
        is_sure = not (errors or is_hidden or any(map(source.is_generic, places)) or needs_constant(source, offset))
        return _Need.PLAIN_INT if is_sure else _Need.CONSTANT
    if is_host:
        return _Need.HOST
    return _Need.PLAIN_INT if errors or is_taken_by_type(project, source, offset) else _Need.CONSTANT


def _obstacle(project: Project, candidate: Candidate, name: bytes, need: _Need, evidence: Evidence) -> str | None:
    source, offset = candidate.source, candidate.offset
    if name not in (BUILT_IN, *macros.NAMES) or is_qualified(source, offset):
        return f"it comes through a macro, a constant or a function from elsewhere; {_choice(project)}"
    if name in macros.NAMES and macros.existence_tests(source, offset):
        return f"this test silently changes; {_choice(project)}"
    if quoting := macro_hazards.quoting(project, source, Span(offset, offset + len(name))):
        return f"{quoting}, so rewrite it by hand; {_choice(project)}"
    if name == BUILT_IN and is_shadowed_at_a_use(project, source, offset):
        return "this macro is also used where `warpSize` is the project's own, so pass the size to it"
    # A macro's users may be anywhere, but a cast only gives them the `int` that they had.
    is_harmless = (
        need is _Need.PLAIN_INT and source.macro_at(offset) and not any(map(_ON_THE_HOST.search, evidence.errors))
    )
    if need is _Need.HOST or not (is_harmless or is_for_device_alone(project, source, offset, evidence.device_bodies)):
        return f"the host may see this value; {_choice(project)}"
    if (
        need is _Need.CONSTANT
        and name == BUILT_IN
        and any(source.opened_by(source.directive_at(at)) for at in candidate.readers)
    ):
        return f"an #if that reads this as 0 would change with a fix; {_choice(project)}"
    return None


def _cast(candidate: Candidate, name: bytes, span: Span, errors: list[str]) -> Fix | NoFix:
    source = candidate.source
    if source.masked[: span.start].rstrip().endswith(b"&") and any("__model_warp_size *" in error for error in errors):
        return NoFix("copy it to an `int`, and point to that")
    if _may_dangle(source, span.start):
        return NoFix("a reference to it may outlive this statement, so copy it to an `int` that lasts")
    narrowed = next(filter(None, map(_NARROWED.search, errors)), None)
    cast = b"static_cast<%s>(" % (narrowed[1].encode() if narrowed and not source.macro_at(span.start) else b"int")
    return Fix(wrap(span, cast, b")") if name == BUILT_IN else (Edit(*span, cast + BUILT_IN + b")"),))


def _may_dangle(source: Source, offset: int) -> bool:
    """A function may return a reference to one of its arguments, as `std::min` does."""
    if source.directive_at(offset) or not any(enclosing_calls(source, offset)):
        return False
    lead, function = source.scopes.lead(offset), source.scopes.function(offset)
    is_returned = (
        function and re.search(rb"&\s*[\w:]+\s*\(", function.head) and re.match(rb"\s*return\s+[\w:]+\s*\(", lead)
    )
    return bool(is_returned or re.match(rb"[\w\s]+&+\s*\w+\s*=\s*[\w:]+\s*\(", lead))


def _constant(project: Project, change: str, name: bytes, span: Span) -> Advice:
    if build_files.passes(project, _SPIRV):
        return Advice(change, NoFix("the project builds for SPIR-V, where no constant is right; size it for 64 lanes"))
    successor = f"{project.settings.prefix.macro}_WAVE_SIZE"
    is_safe = not build_files.passes(project, _WAVE_64)
    note = "" if is_safe else f"; define {successor} as 64 wherever the build passes -mwavefrontsize64"
    text = successor.encode() + (b"_OR(%s)" % name if name == BUILT_IN and has_stand_in(project) else b"")
    return Advice(change + note, Fix((Edit(*span, text),), is_safe, needs_support=True))


def _choice(project: Project) -> str:
    successor = f"{project.settings.prefix.macro}_WAVE_SIZE"
    return f"in host code ask hipDeviceProp_t::warpSize at run time, and in device code use {successor}"
