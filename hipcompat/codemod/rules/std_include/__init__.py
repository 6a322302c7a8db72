from hipcompat.codemod.rule import Rule
from hipcompat.codemod.rules.std_include.advice import advise
from hipcompat.codemod.rules.std_include.sites import scan
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

RULE = Rule(
    name="std-include",
    since=Version(7),
    summary="a standard name that only old hip_runtime.h brought in",
    why="""
    hip_runtime.h used to include `<string.h>`, `<stdio.h>`, `<assert.h>` and `<thread>`, and all that those include.
    The fix adds the standard header beside the include that used to bring it, unless the file gets the name through
    the project's own includes. Each name is reported once in a file. `assert` is lost in device code too; `memcpy`
    and `printf` are still there.
    """,
    before='void name(char* to) { strncpy(to, "gfx90a", 8); }',
    after='#include <cstring>\nvoid name(char* to) { strncpy(to, "gfx90a", 8); }',
    scan=scan,
    advise=advise,
    explains=regex(
        r"undeclared|unknown type|no (?:member|type|template) named|no matching function|incomplete|implicit"
        r"|__device__ function"
    ),
    is_once_a_file=True,
    is_suspect=lambda *_: False,
)
