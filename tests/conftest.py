import gc
import signal

import pytest
from hypothesis import settings

from oner_sql.cli import main
from tests.support import warehouses

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

DEFAULT_ENGINE = "duckdb"


def pytest_addoption(parser):
    parser.addoption(
        "--engines",
        help=f"run only the tests that take an engine, on these; default: all, on {DEFAULT_ENGINE}",
    )


def pytest_configure(config):
    # A background job inherits these as ignored, and some tests send them.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    for marker in (
        "engines(*names): the test is about these engines only",
        "gap(*names, reason): these engines fail the test, which fails the run once they pass",
        "cannot_run_on(*names, reason): the test cannot even be tried on these engines",
        "large: too large for ZetaSQL's evaluator",
    ):
        config.addinivalue_line("markers", marker)


def pytest_generate_tests(metafunc):
    if "warehouse" in metafunc.fixturenames:
        names = (metafunc.config.getoption("engines") or DEFAULT_ENGINE).split(",")
        metafunc.parametrize("warehouse", names, indirect=True, scope="session")


def marks_for_its_engine(item, marker):
    marks = item.iter_markers(marker)
    return [mark for mark in marks if item.callspec.params["warehouse"] in mark.args]


def pytest_collection_modifyitems(config, items):
    def applies(item):
        if "warehouse" not in item.fixturenames:
            return config.getoption("engines") is None
        if item.get_closest_marker("large") and item.callspec.params["warehouse"] == "zetasql":
            return False
        only = item.get_closest_marker("engines")
        never = marks_for_its_engine(item, "cannot_run_on")
        return (only is None or item.callspec.params["warehouse"] in only.args) and not never

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)
    for item in items:
        for gap in marks_for_its_engine(item, "gap"):
            item.add_marker(pytest.mark.xfail(reason=gap.kwargs["reason"], strict=True))


def pytest_collection_finish():
    # All that was imported stays to the end, so the garbage collector need not search it again.
    gc.freeze()


@pytest.fixture(scope="session")
def warehouse(request):
    """An engine that was asked for and cannot start fails its tests; it does not skip them."""
    started = warehouses.by_name(request.param)()
    with started.resources:
        yield started


@pytest.fixture
def command(capsys):
    """Runs oner-sql, and returns its exit code, stdout and stderr."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return (code, *capsys.readouterr())

    return run


@pytest.fixture
def report(record_property):
    """Adds a line to the summary at the end of the run."""
    return lambda line: record_property("report", line)


def pytest_terminal_summary(terminalreporter):
    for passed in terminalreporter.stats.get("passed", ()):
        for name, line in passed.user_properties:
            if name == "report":
                terminalreporter.write_line(line)
