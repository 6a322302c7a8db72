"""`hipcompat generate`, as a user runs it."""

import codecs
import os
import re
import shlex
import subprocess
import sys

import pytest

from hipcompat.cli import main
from hipcompat.headers import HEADERS, banner
from hipcompat.headers.banner import add_banner, read_banner
from hipcompat.headers.render import render
from hipcompat.prefix import Prefix


@pytest.fixture
def out(tmp_path, monkeypatch):
    """The output folder, which does not exist yet."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "include" / "compat"


def generate(*words):
    return main(["generate", *words, "-o", "include/compat"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_writes_every_header_by_default(out):
    assert generate() == 0
    assert contents(out) == {f"hipcompat_{header}.h": render(header, Prefix()) for header in HEADERS}


def test_the_legacy_header_brings_those_it_includes(out):
    generate("fp16_legacy")
    assert set(contents(out)) == {"hipcompat_fp16_legacy.h", "hipcompat_fp16.h", "hipcompat_bitcast.h"}


def test_fp8_brings_the_wider_formats(out):
    generate("fp8")
    assert set(contents(out)) == {"hipcompat_fp8.h", "hipcompat_bf16.h", "hipcompat_fp16.h"}


def test_after_an_upgrade_check_gives_one_step_and_no_diff(out, capsys, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(banner, "VERSION", "0.0.1")
        generate("support", "fp16_legacy", "endian", "chipid", "--prefix", "acme")
    capsys.readouterr()

    assert generate("--check", "--prefix", "acme") == 1
    printed, advice = capsys.readouterr()
    assert len(printed.splitlines()) == len(HEADERS)
    assert "acme_fp16.h is out of date: hipcompat 0.0.1 wrote it" in printed and "acme_bf16.h is missing" in printed
    assert advice == "Next: run `hipcompat generate --prefix acme -o include/compat`.\n"
    assert (main(shlex.split(advice.split("`")[1])[1:]), generate("--check", "--prefix", "acme")) == (0, 0)


def test_a_prefix_leaves_the_default_name_only_where_the_tool_is_meant(out):
    generate("--prefix", "Acme_GPU")
    assert set(contents(out)) == {f"acme_gpu_{header}.h" for header in HEADERS}
    for content in contents(out).values():
        assert b"ACME_GPU_" in content
        assert not any(name in content for name in (b"HIPCOMPAT", b"hipcompat_", b"hipcompat::", b"ace hipcompat"))


def test_the_banners_command_gives_the_same_bytes_from_the_headers_folder(out, monkeypatch):
    (out.parents[1] / "-our 'chips'.csv").write_text("id,codename\n0x7a00,Acme\n")
    generate("--prefix", "ACME", "--chips=-our 'chips'.csv")
    before = contents(out)
    monkeypatch.chdir(out)
    for name, content in before.items():
        os.remove(name)
        program, *words = shlex.split(re.search("(?m)^// +(hipcompat generate.*)", content.decode())[1])
        assert (program, main(words)) == ("hipcompat", 0)
    assert contents(out) == before
    assert read_banner(before["acme_chipid.h"]).chips == "../../-our 'chips'.csv"


@pytest.mark.parametrize("save", [bytes, lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n")])
def test_a_fresh_file_is_not_rewritten(out, save):
    generate("endian")
    path = out / "hipcompat_endian.h"
    path.write_bytes(save(path.read_bytes()))
    os.utime(path, (0, 0))
    assert (generate("endian", "--check"), generate("endian"), path.stat().st_mtime) == (0, 0, 0)
    assert not read_banner(path.read_bytes()).edited


def test_check_shows_a_stale_file_and_generate_refreshes_it(out, capsys):
    out.mkdir(parents=True)
    older = add_banner("// An older release's text.\n", "endian", Prefix())
    (out / "hipcompat_endian.h").write_bytes(older)

    assert generate("endian", "bitcast", "--check") == 1
    printed = capsys.readouterr().out
    assert "hipcompat_endian.h is out of date\n" in printed
    assert "\n-// An older release's text.\n" in printed
    assert "\n+#define HIPCOMPAT_ENDIAN_H\n" in printed
    assert printed.endswith("hipcompat_bitcast.h is missing\n")
    assert contents(out) == {"hipcompat_endian.h": older}

    assert (generate("endian", "bitcast"), generate("endian", "bitcast", "--check")) == (0, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: b"// Ren\xe9e's own header\n", "not written by hipcompat"),
        (lambda text: b"", "not written by hipcompat"),
        (lambda text: text.replace(b"x << 24", b"x << 16"), "edited by hand"),
        (lambda text: b"// Our notice\n" + text, "edited by hand"),
        (lambda text: text.replace(b"// Checksum", b"// Was"), "edited by hand"),
        (lambda text: text.rstrip(), "edited by hand"),
    ],
)
def test_someones_own_work_is_never_overwritten(out, capsys, change, cause):
    out.mkdir(parents=True)
    theirs = change(render("endian", Prefix()))
    (out / "hipcompat_endian.h").write_bytes(theirs)

    assert generate() == 2
    assert f"hipcompat_endian.h was {cause}" in capsys.readouterr().err
    assert generate("endian", "--check") == 1
    assert f"is {cause}\n--- " in capsys.readouterr().out
    assert contents(out) == {"hipcompat_endian.h": theirs}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["endian", "fp61"], "unknown header 'fp61': did you mean 'fp16'?"),
        (["../x"], "choose from support, fp16"),
        (["--prefix", "2fast"], "start with a letter"),
        (["--prefix", "a__b"], "single underscores"),
        (["--prefix", ""], "start with a letter"),
        (["--prefix", "Class"], "C++ keyword"),
        (["--prefix", "std"], "already uses that name"),
        (["--prefix", "float4"], "already uses that name"),
        (["--prefix", "size_t"], "already uses that name"),
        (["--prefix", "CUDA"], "such as cuda_fp16.h"),
        (["--chips", "absent.csv"], "cannot read absent.csv: No such file"),
        (["fp16", "--chips", "chips.csv"], "only the chipid header reads"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(out, capsys, words, cause):
    assert generate(*words) == 2
    assert cause in capsys.readouterr().err
    assert not out.parent.exists()


def test_a_tables_name_cannot_break_out_of_the_banner(out, capsys):
    (out.parents[1] / "a\n#error.csv").write_text("id\n0x7a00\n")
    assert generate("--chips", "a\n#error.csv") == 2
    assert "rename it" in capsys.readouterr().err


def test_a_file_in_the_place_of_the_folder_is_named(out, capsys):
    out.parent.write_text("")
    assert generate() == 2
    assert "Not a directory" in capsys.readouterr().err


def test_reading_a_banner_does_not_import_jinja():
    code = "import sys, hipcompat.headers.banner; print('jinja2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
