"""The evaluator against real compilers, and `--compiler`."""

import shlex

import pytest

from hipcompat.verification.checks import COMPILED
from hipcompat.verification.discover import find_headers, suite_of
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.prepare import Build, build_program, interpret
from hipcompat.verification.runners import Traced
from hipcompat.verification.verify import verify
from tests import toolchain


@pytest.fixture(scope="module")
def interpreted(generated):
    """For each header, its compiled build, and the evaluator's results on some 10,000 of each check's inputs."""
    found = []
    # tests/headers/test_any_flags.py holds compiled bf16 and fp8 to the reference, as `verify` holds the evaluator.
    for header in (each for each in find_headers(generated, None) if each.name not in ("bf16", "fp8")):
        suite = suite_of(header)
        configuration = suite.checks[0].configurations[0]
        checks = tuple(
            (number, check)
            for number, check in enumerate(suite.checks)
            if {configuration, COMPILED} <= {*check.configurations}
        )
        runners = interpret(Build(header, (configuration,), suite.prelude, checks)).runners
        results = {}
        for number, check in checks:
            columns = [
                column[:: 1 if header.name == "chipid" else len(column) // 10_000 | 1] for column in check.sample()
            ]
            arguments = [kind.to_bits(column) for kind, column in zip(check.parameters, columns, strict=True)]
            runner = runners[number, configuration]
            results[number] = arguments, (Traced(runner) if isinstance(runner, Program) else runner).run(arguments)
        found.append((Build(header, (COMPILED,), suite.prelude, checks), results))
    return found


def test_the_evaluator_agrees_bit_for_bit(interpreted, host_compiler, tmp_path):
    compiler = [toolchain.program(host_compiler), "-O1", *toolchain.STRICT, *toolchain.hip_flags("7.1")]
    agreed = {}
    for build, results in interpreted:
        runners = build_program(build, compiler, tmp_path / "program").runners
        for number, check in build.checks:
            arguments, ours = results[number]
            theirs = runners[number, COMPILED].run(arguments)
            agreed[check.function, check.case] = not len(check.result.differences(ours, theirs))
    assert len({function for function, _ in agreed}) > 200
    assert [name for name, same in agreed.items() if not same] == []


def test_a_fault_that_only_the_users_flags_select(edit):
    gate = "#if defined(MINE) && !defined(HIPCOMPAT_FP16_PORTABLE)"
    body = f"\n{gate}\nreturn a;\n#endif\nreturn ushort_as_half(a.bits & 0x7fff);"
    folder = edit("fp16", "habs", body).parent
    report = verify(folder, only=["habs"], compiler=f"{toolchain.program(toolchain.GCC)} -DMINE")
    assert {(result.configuration, result.failure.kind) for result in report.failures} == {("compiled", "mismatch")}
    assert "compiled, portable" in {result.configuration for result in report.results}
    assert gate in {gap.reason for gap in report.not_run}


def test_a_sanitizers_report_is_a_failure_though_the_program_carries_on(edit):
    folder = edit("bitcast", "float_as_int", "int bits = bit_cast<int>(x); ++bits; return --bits;").parent
    report = verify(folder, only=["float_as_int"], compiler=f"{toolchain.program(toolchain.GCC)} -fsanitize=undefined")
    failure = report.results[-1].failure
    assert failure.kind == "crash" and "signed integer overflow" in failure.message


def test_the_support_header_is_compiled_against_the_users_hip(generated, hip_version):
    compiler = shlex.join([toolchain.program(toolchain.GCC), *toolchain.hip_flags(hip_version)])
    report = verify(generated, only=["splat"], compiler=compiler)
    assert report.passed and "compiled" in {result.configuration for result in report.results}


def test_without_hip_the_support_header_is_listed_as_not_compiled(generated):
    report = verify(generated, only=["splat"], compiler=f"{toolchain.program(toolchain.GCC)} -nostdinc")
    assert "compiled" not in {result.configuration for result in report.results}
    assert "compiled: the compiler finds no HIP headers" in {gap.reason for gap in report.not_run}
