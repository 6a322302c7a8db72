"""One module for each change in HIP. To add a rule, write its module and list it here."""

from hipcompat.codemod.rule import Rule
from hipcompat.codemod.rules import (
    gcn_arch,
    memory_type,
    platform_macro,
    std_include,
    sync_mask,
    vec_data,
    vec_splat,
    wave_size,
)
from hipcompat.errors import unknown
from hipcompat.settings import Settings

RULES: dict[str, Rule] = {
    module.RULE.name: module.RULE
    for module in (vec_data, vec_splat, wave_size, std_include, sync_mask, platform_macro, memory_type, gcn_arch)
}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise unknown("rule", name, RULES)
    return RULES[name]


def selected(settings: Settings) -> list[Rule]:
    chosen = set(map(rule_named, RULES if settings.select is None else settings.select))
    chosen -= set(map(rule_named, settings.ignore))
    return [rule for rule in RULES.values() if rule in chosen]
