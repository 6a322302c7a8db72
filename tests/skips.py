"""Ends a run with one line on what was skipped, and fails a run in CI that skipped anything but the GPU check."""

import os

import pytest

NO_GPU = "no NVIDIA GPU"


def pytest_sessionfinish(session):
    if _in_ci() and set(_reasons(session.config)) - {NO_GPU}:
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    if reasons := _reasons(config):
        verdict = " CI may skip only the GPU check." if _in_ci() and set(reasons) - {NO_GPU} else ""
        print(f"Skipped {len(reasons)}: {'; '.join(sorted(set(reasons)))}.{verdict}")


def _in_ci():
    return os.environ.get("CI") == "true"


def _reasons(config):
    """One for each test or module that was skipped, by whatever means and in whichever worker."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    reports = reporter.stats.get("skipped", []) if reporter and not hasattr(config, "workerinput") else []
    return [report.longrepr[2].removeprefix("Skipped: ") for report in reports]
