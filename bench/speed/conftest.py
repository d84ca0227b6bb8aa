"""The `race` fixture, and the table of ratios that ends a run."""

from collections import defaultdict
from contextlib import nullcontext

import pytest

import fastrust as fr
from fastrust._compute.native import usable_isas

OURS = ("cpp", "numba")
NUMBA_LIMIT = 4

_seconds = defaultdict(dict)
_musts = defaultdict(dict)
_notes = []


def pytest_addoption(parser):
    parser.addoption("--slow-peers", action="store_true", help="also run peers that need minutes")


@pytest.fixture
def slow_peer(request):
    """Call it to skip, unless --slow-peers was given."""
    return lambda: request.config.getoption("--slow-peers") or pytest.skip("needs --slow-peers")


@pytest.fixture
def race(benchmark):
    """`race(work, contender, call)` times `call` and returns its last result, to be verified.

    A contender is "cpp", "numba" or a peer's name. A peer's `must` is how many times faster C++
    has to be. Our own calls get one round first, which loads or compiles the kernels.
    """

    def run(work, contender, call, *, rounds=5, must=None, setup=None):
        if contender == "cpp" and not usable_isas():
            pytest.skip("the C++ module is not built")
        benchmark.group = work
        ours = contender in OURS
        with fr.config_context(backend=contender) if ours else nullcontext():
            result = benchmark.pedantic(call, setup=setup, rounds=rounds, warmup_rounds=int(ours))
        if benchmark.stats:
            _seconds[work][contender] = benchmark.stats.stats.min
            _musts[work][contender] = must
        return result

    return run


@pytest.fixture
def note():
    """`note(text)` adds a line, such as a memory figure, below the table."""
    return _notes.append


def _verdict(value, met):
    return f"{value}{'' if met else ' MISS'}"


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    terminalreporter.section(f"ratios of best rounds, {fr.backend_info()}")
    write("| work | C++ | numba | numba / C++ | peer | its time | peer / C++ | must |")
    write("|---|---|---|---|---|---|---|---|")
    for work, seconds in _seconds.items():
        cpp, numba = (seconds.get(name, float("nan")) for name in OURS)
        slower = _verdict(f"{numba / cpp:.1f}x", not numba / cpp > NUMBA_LIMIT)
        row = f"| {work} | {_shown(cpp)} | {_shown(numba)} | {slower} |"
        peers = [name for name in seconds if name not in OURS]
        for peer in peers:
            ratio, must = seconds[peer] / cpp, _musts[work][peer]
            wanted = _verdict(f"{must:g}x", ratio >= must) if must else ""
            write(f"{row} {peer} | {_shown(seconds[peer])} | {ratio:.1f}x | {wanted} |")
            row = "| | | | |"
        if not peers:
            write(f"{row} | | | |")
    for line in _notes:
        write(line)


def _shown(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
