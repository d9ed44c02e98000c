"""A pytest plugin, `-p tests.no_skips`: on Linux, an unexpected skip is a failure."""

import shutil
import sys

import pytest

from tests.support.skills import SHARED, needs_shared, windows_only


def _is_expected(reason):
    if reason == needs_shared.kwargs["reason"]:
        return not SHARED.is_dir()
    if reason == "needs actionlint":
        return not shutil.which("actionlint")
    return reason == windows_only.kwargs["reason"] or sys.platform != "linux"


def _fail_if_unexpected(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        path, line, message = report.longrepr
        reason = message.removeprefix("Skipped: ")
        if not _is_expected(reason):
            report.outcome = "failed"
            report.longrepr = f"{path}:{line}: unexpected skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_unexpected((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    """A module that skips as it is imported has no tests to report on."""
    return _fail_if_unexpected((yield))
