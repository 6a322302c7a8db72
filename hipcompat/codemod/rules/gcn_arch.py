from hipcompat.codemod.analysis import members
from hipcompat.codemod.rule import Advice, NoFix, Rule
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version

_ADVICE = Advice(
    "HIP 6 removed `hipDeviceProp_t::gcnArch`",
    NoFix('compare the string `gcnArchName` ("gfx90a:xnack-") instead, or test the feature that the number stood for'),
)

RULE = Rule(
    name="gcn-arch",
    since=Version(6),
    summary="`hipDeviceProp_t::gcnArch`",
    why="""
    The integer is gone. `gcnArchName` exists on every version, but it is a string with feature suffixes, such as
    `gfx90a:sramecc+:xnack-`, and targets like gfx90a have no decimal number. Only the author knows which targets a
    comparison meant, so there is no fix.
    """,
    before="bool is_vega(hipDeviceProp_t p) { return p.gcnArch == 900; }",
    after='bool is_vega(hipDeviceProp_t p) { return strncmp(p.gcnArchName, "gfx900", 6) == 0; }',
    scan=lambda project, source: members.field_candidates(project, source, Fact.GCN_ARCH),
    advise=lambda project, site, _: None if members.is_probed_for(project, site, Fact.GCN_ARCH) else _ADVICE,
    marks=frozenset([Fact.GCN_ARCH]),
)
