"""A pytest plugin whose `--cpu-times=N` lists the N tests and files that use the most CPU time.

Unlike `--durations`, these figures hardly depend on what else the machine is doing.
"""

import os
from collections import Counter

import pytest

from tests import processes

_seconds = Counter()  # by test
_counted = 0.0


def pytest_addoption(parser):
    parser.addoption("--cpu-times", type=int, metavar="N", help="list the N costliest tests")


def _cpu_since_last_call():
    """That of this process, and of the processes that it started and that have ended."""
    global _counted
    before, _counted = _counted, sum(os.times()[:4]) + processes.forked_cpu_seconds
    return _counted - before


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop():
    _cpu_since_last_call()
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.cpu_seconds = _cpu_since_last_call()
    return report


def pytest_runtest_logreport(report):
    _seconds[report.nodeid] += getattr(report, "cpu_seconds", 0)


def pytest_terminal_summary(terminalreporter, config):
    if count := config.getoption("cpu_times"):
        files = Counter()
        for test, seconds in _seconds.items():
            files[test.partition("::")[0]] += seconds
        terminalreporter.section(f"CPU time: {_seconds.total():.0f} s, without collection")
        for name, seconds in files.most_common(count) + _seconds.most_common(count):
            terminalreporter.line(f"{seconds:6.1f} s  {name}")
