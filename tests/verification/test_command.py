"""`hipcompat verify` as a user runs it."""

import codecs
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hipcompat.cli import main
from hipcompat.errors import HipcompatError
from hipcompat.headers import HEADERS
from hipcompat.headers.generate import generate
from hipcompat.prefix import Prefix
from hipcompat.verification import running
from hipcompat.verification.verify import verify
from tests import toolchain

COMMAND = [sys.executable, "-m", "hipcompat", "verify"]


def test_fresh_headers_pass_with_no_compiler(generated):
    report = json.loads(toolchain.run([*COMMAND, generated, "--format", "json"], env={"PATH": ""}))
    assert report["passed"]
    assert {result["path"] for result in report["results"]} == {
        str(generated / f"hipcompat_{name}.h") for name in HEADERS
    }
    results = {(result["case"], result["configuration"]): result for result in report["results"]}
    for case in ("hadd(a, b)", "hdiv(a, b)", "hfma_sat(a, b, c)", "float2half_rd(a)", "int2half_ru(a)"):
        assert results[case, "little-endian"]["inputs"] >= 1_000_000
        assert results[case, "little-endian"]["method"] == "sampled"
    for configuration in ("little-endian", "big-endian", "F16C", "gfx942", "sm_90"):
        assert results["half2float(a)", configuration]["method"] == "enumerated"
    # What is left qualifies functions, or names memcpy, for other compilers.
    unselected = [gap for gap in report["not_run"] if gap["reason"].startswith("#if")]
    lines = {Path(gap["path"]).read_text().splitlines()[line - 1] for gap in unselected for line in gap["lines"]}
    assert [line for line in lines if not re.match(r"#| *\[\[", line)] == []
    assert not any(" by its macros" in where for case, where in results if case.startswith("hadd"))


def test_the_text_report(edit, capsys, monkeypatch):
    path = edit("fp16", "hneg", "return ushort_as_half(a.bits == 0x3c00 ? 0x4000 : a.bits ^ 0x8000);")
    monkeypatch.chdir(path.parent)
    assert main(["verify", ".", "--only", "hneg, hipcompat::habs"]) == 1
    out, err = capsys.readouterr()
    assert re.search(r"^hneg +all \d+ +131,072 +enumerated +FAIL", out, re.M)
    assert re.search(r"^habs +all \d+ +131,072 +enumerated +ok", out, re.M)
    assert re.search(
        r"^hipcompat_fp16\.h:\d+: mismatch: hneg\(a\) \[little-endian, .*sm_90.*\]: wrong for 1 of", out, re.M
    )
    assert "    a         0x3c00  1.0\n    expected  0xbc00  -1.0\n    actual    0x4000  2.0\n" in out
    assert err == "FAILED: 1 of 2 functions\n"


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_progress_shows_on_a_terminal_only(generated, no_colour):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "NO_COLOR": no_colour}
    impatient = "from hipcompat.cli import main, terminal; terminal._PATIENCE = 0; main()"
    command = [sys.executable, "-c", impatient, "verify", generated, "--only=habs,hneg"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=environment)
    os.close(theirs)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    assert b"100%" in shown and b"\x1b" not in done.stdout
    assert bool(re.search(rb"\x1b\[[39]\dm", shown)) != bool(no_colour)


def test_two_prefixes_windows_copies_and_an_odd_folder(tmp_path):
    folder = tmp_path / os.fsdecode(b'-[bold] "\xff')
    generate(folder, ["support", "fp16_legacy"], prefix=Prefix("Acme_GPU"))
    generate(folder, ["bitcast"])
    for path in folder.iterdir():
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    (folder / "my_endian.h").write_text("#error not generated")
    report = verify(folder, only=["ACME_GPU_MEMORY_TYPE", "__hneq", "habs", "double2hiint"])
    assert report.passed
    names = {result.path.removeprefix(f"{folder}/") for result in report.results}
    assert names == {
        *(f"acme_gpu_{name}.h" for name in ("support", "fp16", "fp16_legacy", "bitcast")),
        "hipcompat_bitcast.h",
    }


@pytest.mark.parametrize(
    ("header", "function"),
    [("support", "ACME_MEMORY_TYPE"), ("bitcast", "double2loint"), ("chipid", "IsMI100"), ("fp16_legacy", "__hneq")],
)
def test_a_header_is_found_though_its_prefix_is_in_no_banner(tmp_path, header, function):
    for each in generate(tmp_path, [header], prefix=Prefix("acme")).headers:
        each.path.write_bytes(each.new.partition(b"// clang-format off")[2])
    assert {result.path for result in verify(tmp_path, only=[function]).results} == {f"{tmp_path}/acme_{header}.h"}


def test_a_users_chip_table(tmp_path):
    table, folder = tmp_path / "my chips.csv", tmp_path / "out"
    table.write_text('id,marketing_name,embers_name,predicate\n0x1234,"Ünï ""??/"" \\",MINE,IsMI100\n', "utf-8")
    generate(folder, ["chipid"], chips=table)
    only = ["ChipID", "GetName", "IsMI100"]
    report = verify(folder, only=only)
    assert report.passed and "ChipID::MINE" in {result.case for result in report.results}
    moved = table.rename(tmp_path / "moved.csv")
    with pytest.raises(HipcompatError, match="use --chips"):
        verify(folder)
    moved.write_text(moved.read_text("utf-8").replace("Ünï", "Uni"), "utf-8")
    assert {result.function for result in verify(folder, only=only, chips=moved).failures} == {"GetName"}


def test_exhaustive_stops_at_the_first_failure(edit):
    body = "return heq(a, b) != (a.bits == 0x1234 && b.bits == 0x0025) ? false : fp16_detail::ordered(a, b);"
    result = verify(edit("fp16", "hne", body).parent, only=["hne"], exhaustive=True).failures[0]
    assert [datum.bits for datum in result.failure.inputs] == ["0x1234", "0x0025"] and result.inputs < 2**30


def test_exhaustive_batches_add_up_to_every_input(generated, monkeypatch):
    monkeypatch.setattr(running, "_EXHAUSTIVE_BATCH", 10_000)
    seen = []

    def progress(batches, stage, total):
        for done, batch in enumerate(batches, 1):
            seen.extend([(done, total)] * (stage == "Verifying"))
            yield batch

    report = verify(str(generated), only=["half2int_rn"], exhaustive=True, progress=progress)
    assert {(result.inputs, result.exhaustive, result.failure) for result in report.results} == {(65536, True, None)}
    assert seen == [(done, 7) for done in range(1, 8)]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--only", "hadd,hfmaa"], "unknown function 'hfmaa': did you mean 'hfma'?"),
        (["--only", ""], "unknown function ''"),
        (["--exhaustive"], "name some with --only"),
        (["--exhaustive", "--only", "hfma"], "hfma has 2^48 inputs"),
        (["--only", "habs", "--compiler", "no-such-compiler -O2"], "cannot run the compiler no-such-compiler"),
        (["--only", "habs", "--compiler", "true"], "built no program"),
        (["--only", "splat", "--compiler", "false"], "built no program"),
        (["--compiler", " "], "command is empty"),
        (["--compiler", "g++ '"], "bad compiler command"),
        (["--time-limit", "5"], "add --prove"),
        (["--prove", "--time-limit", "0"], "more than 0 seconds"),
        (["--jobs", "0"], "at least 1"),
    ],
)
def test_bad_usage(generated, capsys, arguments, complaint):
    assert main(["verify", str(generated), *arguments]) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize(("name", "complaint"), [(".", "holds no generated header"), ("absent", "cannot read")])
def test_a_folder_with_nothing_to_verify(tmp_path, name, complaint):
    with pytest.raises(HipcompatError, match=complaint):
        verify(tmp_path / name)
