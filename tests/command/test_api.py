"""The Python API takes plain values, and gives clear errors for others."""

from dataclasses import replace
from pathlib import Path

import pytest

import hipcompat
from hipcompat import Configuration, HipcompatError, Prefix, Settings, Version
from tests.command.workspace import OLD_MACRO, SITE


def test_plain_values_make_the_same_settings():
    plain = Settings(min_hip="6.0", prefix="acme", select="vec-data", include_dirs=["."], exclude="third_party")
    typed = {"min_hip": Version(6), "prefix": Prefix("acme"), "select": ("vec-data",), "include_dirs": (Path(),)}
    assert plain == Settings(**typed, exclude=("third_party",)) == replace(plain, min_hip=6)
    assert (plain.exclude, plain.include_dirs, plain.min_hip) == (("third_party",), (Path(),), Version(6, 0))
    assert Settings(max_hip=6).goes_as_far_as(Version(6, 4))
    assert hash(Settings(per_file_ignores={"a.h": "ALL"})) == hash(Settings(per_file_ignores={"a.h": ["ALL"]}))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"min_hip": 6.1}, 'min_hip must be a string, such as "6.2", not 6.1'),
        ({"min_hip": "six"}, "bad HIP version"),
        ({"prefix": 1}, "prefix must be a string"),
        ({"strict": "no"}, "strict must be True or False"),
        ({"jobs": "2"}, "jobs must be a whole number"),
        ({"include_dirs": [1]}, "include_dirs must be a path or a list of paths"),
        ({"defines": {"A": 1}}, "defines must be a string or a list of strings"),
        ({"per_file_ignores": ["a.h"]}, "a mapping from patterns to rules"),
        ({"per_file_ignores": {"b.h": "vec-dat"}}, "unknown rule 'vec-dat'"),
        ({"minhip": "6"}, "unknown setting 'minhip': did you mean 'min_hip'?"),
        ({"settings": {"prefix": "acme"}}, "settings must be a Settings or a Configuration"),
        ({"paths": None}, "paths must be a path or a list of paths"),
    ],
)
def test_a_bad_value_is_named(project, values, cause):
    project.write({"a.h": ""})
    with pytest.raises(HipcompatError) as raised:
        hipcompat.check(**values)
    assert cause in str(raised.value)


def test_one_setting_changes_and_the_projects_file_holds(project):
    project.write(
        {"a.hip": SITE, "b.h": OLD_MACRO, "c.h": OLD_MACRO, "hipcompat.toml": 'prefix = "acme"\nexclude = ["c.h"]'}
    )
    for settings in (None, Configuration(jobs=1), Configuration().at()):
        report = hipcompat.fix(project.root.glob("*.h*"), settings, write=False, extend_ignore="platform-macro")
        assert [change.path for change in report.changes] == ["a.hip", "acme_support.h"]
    assert [item.path for item in hipcompat.check(select="platform-macro").findings] == ["b.h"]
    assert report.diff() == project.check("--diff", "a.hip").out


def test_the_version_and_generate(project):
    assert project.run("--version").out == f"hipcompat {hipcompat.__version__}\n"
    hipcompat.generate("out", "endian", prefix="acme")
    assert project.files().keys() == {"out/acme_endian.h"}
