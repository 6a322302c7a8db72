"""A module or a package for each rule, and nothing else. To add one, write it and list it here."""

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
from hipcompat.settings import Settings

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


def selected(settings: Settings) -> list[Rule]:
    chosen = set(map(rule_named, RULES if settings.select is None else settings.select))
    chosen -= set(map(rule_named, settings.ignore))
    if not chosen:
        raise HipcompatError("every selected rule is also ignored, so nothing would be checked")
    if not any(settings.goes_as_far_as(rule.since) for rule in chosen):
        raise HipcompatError("every selected rule is about a HIP past max-hip, so nothing would be checked")
    return [rule for rule in RULES.values() if rule in chosen and settings.goes_as_far_as(rule.since)]
