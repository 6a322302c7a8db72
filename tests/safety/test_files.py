"""Links, modes, names and encodings all survive a fix."""

import codecs
import os
import stat

import pytest

from tests.command.workspace import FIXED, OLD_MACRO, SITE, git

SUPPORT = "hipcompat_support.h"


@pytest.fixture(params=["in git", "no git"])
def anywhere(request, project):
    if request.param == "in git":
        git(project.root, "init", "--quiet")
    return project


def test_a_file_behind_links_is_fixed_once_and_the_links_stay(anywhere):
    anywhere.write({"src/a.hip": SITE, "other/keep": ""})
    links = {"other/b.hip": "../src/a.hip", "alias": "src", "src/up": "..", "x.h": "y.h", "y.h": "x.h", "z.h": "absent"}
    for name, target in links.items():
        os.symlink(target, name)
    assert anywhere.flagged() == anywhere.flagged("other/b.hip", "alias/a.hip", "src") == ["src/a.hip"]
    assert anywhere.check("--fix").status == 0
    assert {name: os.readlink(name) for name in links} == links
    assert anywhere.text("other/b.hip") == FIXED
    # A compiler that opens the link looks for the header beside the link.
    assert anywhere.files().keys() == {"src/a.hip", "other/keep", f"src/{SUPPORT}", f"other/{SUPPORT}"}


def test_what_is_named_and_is_no_file_is_an_error(project):
    os.symlink("loop.h", "loop.h")
    os.symlink("absent", "dangling.h")
    os.mkfifo("pipe.h")
    done = project.check("loop.h", "dangling.h", "pipe.h", "--format=json")
    assert (done.status, [error["path"] for error in done.json["errors"]]) == (2, ["dangling.h", "loop.h", "pipe.h"])


def test_hard_links_stay_one_file(anywhere):
    anywhere.write({"a.hip": SITE})
    os.link("a.hip", "b.hip")
    assert anywhere.check("--fix", "b.hip").status == 0
    assert os.path.samefile("a.hip", "b.hip")
    assert anywhere.text("a.hip") == FIXED


def test_the_mode_and_the_owner_stay_and_the_time_moves(project):
    project.write({"a.hip": SITE})
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("a.hip", *owner)
    os.chmod("a.hip", 0o750)
    os.utime("a.hip", (0, 0))
    project.check("--fix")
    status = os.stat("a.hip")
    assert (project.text("a.hip"), stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (FIXED, 0o750, *owner)
    assert status.st_mtime > 0


def test_odd_names(anywhere):
    names = ["a b.hip", "-rf.hip", "caf\udce9.hip", "漢.hip", "a\tb.hip", 'a"b.hip', "$(a)*.hip", "a" * 251 + ".hip"]
    names += ["a\\b.hip", "a??=b.hip"]
    anywhere.write({f"o d\udce9/{name}": SITE for name in names})
    done = anywhere.check("--fix", "--strict")
    assert {name: anywhere.text(f"o d\udce9/{name}") for name in names} == dict.fromkeys(names, FIXED)
    assert done.status == 0


def test_a_name_that_no_include_can_spell_is_not_clean(project):
    project.write({"a\nb.hip": SITE, 'a">b.hip': SITE})
    report = project.check("--format=json").json
    assert {item["path"] for item in report["findings"] + report["unresolved"]} == project.files().keys()


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda text: text.replace(b"\n", b"\r"), id="CR"),
        pytest.param(lambda text: b"// one\n" + text.replace(b"\n", b"\r\n") + b"// two\n", id="mixed"),
        pytest.param(lambda text: codecs.BOM_UTF8 + text, id="BOM"),
        pytest.param(lambda text: "// Größe\n".encode("latin-1") + text, id="Latin-1"),
        pytest.param(lambda text: text.replace(b"float f", "// 機能\nfloat f".encode("shift-jis")), id="Shift-JIS"),
        pytest.param(lambda text: b"/*\0*/\n" + text + b"\0", id="NUL"),
        pytest.param(bytes.rstrip, id="no final newline"),
    ],
)
def test_every_other_byte_stays(project, save):
    project.write({"a.hip": save(SITE.encode())})
    assert project.check("--fix").status == 0
    assert project.files()["a.hip"] == save(FIXED.encode())


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("opening", ["", "// 漢字\n"])
def test_wide_encodings_are_named(project, encoding, opening):
    files = {"a.h": (opening + OLD_MACRO).encode(encoding)}
    project.write(files)
    done = project.check("--fix")
    assert (done.status, project.files()) == (2, files)
    assert "a.h: error: cannot be read: saved as UTF-16 or UTF-32" in done.err
