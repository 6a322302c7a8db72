from hipcompat.codemod.rule import Rule
from hipcompat.codemod.rules.vec_splat.advice import advise
from hipcompat.codemod.rules.vec_splat.sites import MARKS, scan
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

RULE = Rule(
    name="vec-splat",
    since=Version(7),
    summary="a vector built from one scalar",
    why="""
    `(float4)2.0f` gave 2, 2, 2, 2. From HIP 7 it compiles without a word and gives 2, 0, 0, 0. So do constructor
    calls, member initialisers, and the same through templates and macros. The fix writes out the lanes where the
    scalar is short, and otherwise evaluates it once. Where the type need not be a vector it only wraps the operand.
    Zero and rank 1 need nothing. Braces get an unsafe fix, since CUDA fills x alone there too; with `--min-hip 7`
    every fix is unsafe, since the author may mean it. Complex types get no fix, nor does a construction inside a
    library's template, such as `emplace_back(2.0f)`.
    """,
    before="float4 scaled(float4 v) { return v * (float4)2.0f; }",
    after="float4 scaled(float4 v) { return v * float4(2.0f, 2.0f, 2.0f, 2.0f); }",
    scan=scan,
    advise=advise,
    marks=MARKS,
    in_strings=regex(
        rb"\((?:u?(?:char|short|int|long)|float|double)[234]\)\s*(?![0.]+f?\b(?![.\d]))[\w(.-]|\b(?:u?(?:char|short|int|long)|float|double)[234]\([^,()]+\)"
    ),
    needs_older_hip=True,
)
