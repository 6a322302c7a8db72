"""Chip tables, and the chipid header that they become."""

import csv

import pytest

from hipcompat.errors import HipcompatError
from hipcompat.headers.chips import BUILT_IN_TABLE, PREDICATES, Chip, load_chips
from hipcompat.headers.generate import generate
from tests import toolchain

TABLE = """\
id,codename,marketing_name,gfx_target,family,wavefront_size,virtual_function,embers_name,predicate
0x7a00,Café,"Instinct Z1, rev B",gfx942,CDNA3,64,no,Z1,IsMI300X
0x7a01,Café,,,,,yes,,
"""
CHIPS = (
    Chip(0x7A00, "Z1", "Instinct Z1, rev B", "gfx942", "CDNA3", 64, "no", "IsMI300X"),
    Chip(0x7A01, "CHIP_7A01", "Café", "unknown", "unknown", 0, "yes", None),
)
ALL_PREDICATES = (*PREDICATES, "IsMI300", "IsMI3XX")


def with_delimiter(delimiter):
    return "".join(delimiter.join(row) + "\n" for row in csv.reader(TABLE.splitlines()))


def load(folder, content):
    (folder / "chips.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_chips(folder / "chips.csv")


SAVED_AS = {
    "clean": TABLE,
    "Windows": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "classic Mac": TABLE.replace("\n", "\r"),
    "semicolons": "sep=;\n" + with_delimiter(";"),
    "Unicode text": with_delimiter("\t").encode("utf-16"),
    "title and blank rows": "Our chips,,,\n\n" + TABLE.replace("\n0x7a01", "\n,,,,\n0x7a01") + ",,,\n",
    "spare columns": TABLE.replace("\n", ",,\n"),
    "short rows": TABLE.replace("yes,,\n", "yes"),
    "typed": TABLE.replace("id,", "ID, ").replace("gfx_target", "GFX Target").replace("0x7a00,", " 0X7A00 , "),
    "spreadsheet values": TABLE.replace("64,no", "64.0,FALSE").replace("yes", "TRUE"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    assert load(tmp_path, SAVED_AS[form]) == load_chips() + CHIPS


def test_a_row_for_a_built_in_chip_replaces_only_the_cells_it_fills(tmp_path):
    changed = set(load(tmp_path, "id,marketing_name,family\n0x74a1,Ours,\n")) - set(load_chips())
    assert changed == {Chip(0x74A1, "MI300X", "Ours", "gfx942", "CDNA3", 64, "no", "IsMI300X")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no heading row with an id column"),
        (TABLE.encode("cp1252"), "chips.csv:2: not UTF-8"),
        ("id\n7408\n", "chips.csv:2: id is '7408', but must be a 16-bit hexadecimal number with its 0x"),
        ("id\n0x174a1\n", "16-bit"),
        ("id,codename\n\n,Acme\n", "chips.csv:3: the id is missing"),
        ("id,codename\n0x1,A\n0x01,B\n", "chips.csv:3: id 0x01 is already on an earlier line"),
        ("id,gfx_traget\n", "chips.csv:1: unknown column 'gfx_traget': did you mean 'gfx_target'?"),
        ("id,family,Family\n", "two family columns"),
        ("id,codename\n0x1,A, rev B\n", "more cells than headings"),
        ('id,codename\n0x1,"A\n0x2,B\n', "chips.csv:2: not valid CSV"),
        ("id,codename\n0x1,A\0B\n", "no NUL"),
        ("id,wavefront_size\n0x1,48\n", "32 or 64"),
        ("id,virtual_function\n0x1,maybe\n", "yes, no or unknown"),
        ("id,predicate\n0x1,MI400\n", "a C++ name such as IsMI300X"),
        ("id,predicate\n0x1,IsMI300x\n", "did you mean 'IsMI300X'?"),
        ("id,predicate\n0x1,IsMI3XX\n", "joins other predicates"),
        (
            "id,gfx_target,wavefront_size\n0x1,gfx942,32\n",
            "chips.csv:2: wavefront_size is 32, but the default of gfx942",
        ),
        ("id,gfx_target\n0x74a1,gfx1100\n", "chips.csv:2: wavefront_size is 64, but the default of gfx1100 is 32"),
        ("id,gfx_target\n0x1,gfxabc\n", "a target such as"),
        ("id,embers_name\n0x1,CHIP_74A1\n", "CHIP_74A1 names both 0x74a1 and 0x0001"),
        ("id,embers_name\n0x1,A = 1 };\n", "a C++ name"),
        ("id,embers_name\n0x1,MI300X\n", "MI300X names both 0x74a1 and 0x0001"),
    ],
)
def test_a_bad_table_gets_a_message_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(HipcompatError) as raised:
        load(tmp_path, content)
    assert message in str(raised.value)


def run_main(folder, compiler, body, *flags):
    source = (
        f'#include <cstdio>\n#include "hipcompat_chipid.h"\nusing namespace hipcompat::amdgpu;\nint main() {{{body}}}'
    )
    command = [*toolchain.host_cxx(None, compiler), "-std=c++14", *toolchain.STRICT, *flags, f"-I{folder}"]
    toolchain.run([*command, "-", "-o", folder / "program"], input=source)
    return toolchain.run([folder / "program"], encoding="utf-8")


def test_users_text_stays_text(tmp_path, host_compiler):
    name = '"}; /* \\n */ // ??/ ???= {{ 1 }} é1 \u202e \x1b7 \\'
    with (tmp_path / "chips.csv").open("w", encoding="utf-8") as table:
        csv.writer(table).writerows([["id", "marketing_name", "family"], ["0x1", name, name]])
    generate(tmp_path, ["chipid"], chips=tmp_path / "chips.csv")
    body = "std::puts(GetName(ChipID::CHIP_0001)); std::puts(GetFamily(ChipID::CHIP_0001));"
    assert run_main(tmp_path, host_compiler, body) == f"{name}\n{name}\n"


def test_every_id_gives_what_the_table_says(tmp_path, host_compiler):
    with BUILT_IN_TABLE.open(encoding="utf-8") as table:
        rows = sorted(csv.DictReader(table), key=lambda row: row["id"])
    named = [row for row in rows if row["embers_name"]]
    assert (len(rows), len(named)) == (157, 54)
    mi300 = {"IsMI300A", "IsMI300X", "IsMI300XHF"}
    groups = {"IsMI300": mi300, "IsMI3XX": mi300 | {"IsMI308X", "IsMI325X"}}
    expected = [
        [
            *(row["id"], row["marketing_name"] or row["codename"]),
            *(row[column] for column in ("gfx_target", "family", "wavefront_size", "virtual_function")),
            *(name for name in ALL_PREDICATES if row["predicate"] in groups.get(name, {name})),
        ]
        for row in rows
    ]

    generate(tmp_path, ["chipid"])
    enumerators = "".join(f'static_assert(ChipID::{row["embers_name"]} == ChipID({row["id"]}), "");' for row in named)
    predicates = "".join(f'if ({name}(id)) std::printf("|{name}");' for name in ALL_PREDICATES)
    body = f"""{enumerators}
    static_assert(GetWavefrontSize(ChipID::MI210) == 64 && IsMI300(ChipID::MI300A_SRIOV), "");
    const char* const answers[] = {{"unknown", "no", "yes"}};
    for (int number = -1; number <= 0x10000; ++number) {{
      const ChipID id = ChipID(number);
      std::printf("0x%04x|%s|%s|%s|%d|%s", unsigned(number), GetName(id), GetGfxTarget(id), GetFamily(id),
                  GetWavefrontSize(id), answers[int(GetVirtualFunction(id))]);
      {predicates}
      std::puts("");
    }}"""
    lines = run_main(tmp_path, host_compiler, body, "-fsanitize=undefined,address").splitlines()
    unlisted = ["unknown", "unknown", "unknown", "0", "unknown"]
    assert [cells for line in lines if (cells := line.split("|"))[1:] != unlisted] == expected


def test_look_ups_by_arch_name_with_a_users_target_and_predicate(tmp_path, host_compiler):
    (tmp_path / "chips.csv").write_text("id,gfx_target,family,predicate\n0x7a00,gfx1250,Ours,IsMI400\n")
    generate(tmp_path, ["chipid"], chips=tmp_path / "chips.csv")
    expected = {
        "gfx942:sramecc+:xnack-": "gfx942 CDNA3 64 fnuz 1",
        "gfx940": "gfx940 CDNA3 64 fnuz 1",
        "gfx950:xnack-": "gfx950 CDNA4 64 ocp 0",
        "gfx90a:sramecc+": "gfx90a CDNA2 64 none 0",
        "gfx90c": "gfx90c GCN5 64 none 0",
        "gfx1100": "gfx1100 RDNA3 32 none 0",
        "gfx1201": "gfx1201 RDNA4 32 ocp 0",
        "gfx1250": "gfx1250 Ours 32 ocp 0",
        **dict.fromkeys(("gfx94", "gfx9420", "", "sm_90"), "unknown unknown 0 unknown 0"),
    }
    names = ", ".join(f'"{name}"' for name in expected)
    body = f"""
    static_assert(IsMI400(ChipID::CHIP_7A00) && !IsMI400(ChipID::MI355X) && UsesFnuzFp8("gfx942"), "");
    static_assert(ChipID::CHIP_75A3 == ChipID::MI355X && IsMI355(ChipID::MI355X) && !IsMI350(ChipID::MI355X), "");
    const char* const formats[] = {{"unknown", "none", "fnuz", "ocp"}};
    const char* const names[] = {{{names}}};
    for (const char* name : names)
      std::printf("%s %s %d %s %d\\n", GetGfxTarget(name), GetFamily(name), GetWavefrontSize(name),
                  formats[int(GetFp8Format(name))], UsesFnuzFp8(name));"""
    printed = run_main(tmp_path, host_compiler, body, "-fsanitize=undefined,address")
    assert dict(zip(expected, printed.splitlines(), strict=True)) == expected
