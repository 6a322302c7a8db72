"""A module or a package for each rule, and nothing else. To add one, write it and list it here."""

from collections.abc import Callable, Collection

from hipcompat import disk
from hipcompat.codemod.project.gitignore import covering
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Rule
from hipcompat.codemod.rules import (
    api_name,
    api_signature,
    blas_type,
    build_file,
    complex_product,
    dynamic_load,
    enum_value,
    gcn_arch,
    half_bits,
    host_wave_size,
    last_error,
    memory_type,
    moved_header,
    name_clash,
    new_error,
    platform_macro,
    pointer_query,
    rtc_name,
    std_include,
    support_header,
    sync_mask,
    vec_data,
    vec_splat,
    wave_size,
)
from hipcompat.errors import HipcompatError, unknown
from hipcompat.paths import is_within
from hipcompat.settings import Pattern, Settings

RULES: dict[str, Rule] = {
    module.RULE.name: module.RULE
    for module in (
        vec_data,
        vec_splat,
        wave_size,
        std_include,
        sync_mask,
        platform_macro,
        memory_type,
        gcn_arch,
        moved_header,
        api_name,
        api_signature,
        blas_type,
        name_clash,
        enum_value,
        last_error,
        pointer_query,
        complex_product,
        half_bits,
        dynamic_load,
        host_wave_size,
        rtc_name,
        build_file,
        new_error,
        support_header,
    )
}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise unknown("rule", name, RULES)
    return RULES[name]


def _rules_named(names: Collection[str]) -> list[Rule]:
    return list(map(rule_named, RULES if "ALL" in names else names))


def _asked_for(settings: Settings) -> set[Rule]:
    chosen = set(map(rule_named, RULES if settings.select is None else settings.select))
    return chosen - set(_rules_named(settings.ignore))


def selected(settings: Settings) -> list[Rule]:
    chosen = _asked_for(settings)
    return [rule for rule in RULES.values() if rule in chosen and settings.goes_as_far_as(rule.since)]


def require_some(projects: list[Project]) -> None:
    """A run with no rule for any file must not look clean. A hook may well be handed exempt files alone."""
    if any(selected_for(project, path) for project in projects for path in project.named):
        return
    concerned = [project for project in projects if project.named] or projects[:1]
    if all(project.settings.force_exclude and _is_nested(project) for project in concerned):
        return
    configurations = [project.settings for project in concerned]
    if not any(map(_asked_for, configurations)):
        raise HipcompatError("every selected rule is also ignored, so nothing would be checked")
    if not any(map(selected, configurations)):
        raise HipcompatError("every selected rule is about a HIP past max-hip, so nothing would be checked")
    if any(project.named and not project.settings.force_exclude for project in projects):
        raise HipcompatError("per-file-ignores leaves no rule for these files, so nothing would be checked")


def _is_nested(project: Project) -> bool:
    """Whether its settings are those of one folder, which may be exempt."""
    file = project.settings.file
    return file is not None and not is_within(project.tree.root, disk.real(file.parent))


def selected_for(project: Project, path: str) -> list[Rule]:
    """Those of the selected that `per-file-ignores` leaves to a file."""
    chosen, exemptions = _selection(project)
    ignored = {rule for covers, exempt in exemptions if covers(path) for rule in exempt}
    return [rule for rule in chosen if rule not in ignored]


@remembered
def _selection(project: Project) -> tuple[list[Rule], list[tuple[Callable[[str], bool], list[Rule]]]]:
    def test(pattern: Pattern) -> Callable[[str], bool]:
        """As in ruff, a pattern that starts with `!` stands for every other file."""
        covers = covering([pattern._replace(text=pattern.text.removeprefix("!"))], project.tree.root)
        return lambda path: covers(path) != pattern.text.startswith("!")

    return selected(project.settings), [
        (test(pattern), _rules_named(names)) for pattern, names in project.settings.per_file_ignores
    ]
