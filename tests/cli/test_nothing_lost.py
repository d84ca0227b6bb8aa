"""A kill, a full disk or Ctrl-C leaves the old output as it was."""

import signal
import subprocess
import sys

import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend

# Each mishap strikes at a known point, so that nothing here depends on timing.
KILL = "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
CTRL_C = "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGINT) or time.sleep(60)"
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
CTRL_C_IN_TREES = """
import lightgbm
update = lightgbm.Booster.update
def interrupted(booster):
    lightgbm.Booster.update = update
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
lightgbm.Booster.update = interrupted
"""
FIT, PREDICT = "trust fit edges.csv -o out", "predict model edges.csv -o out"


@pytest.mark.parametrize(
    ("command", "mishap", "status"),
    [
        (FIT, KILL, -signal.SIGKILL),
        (FIT, FULL_DISK, 2),
        (FIT, CTRL_C_IN_TREES, 130),
        (PREDICT, KILL, -signal.SIGKILL),
        (PREDICT, FULL_DISK, 2),
        (PREDICT, CTRL_C, 130),
    ],
    ids=["fit-kill", "fit-disk", "fit-ctrl-c", "predict-kill", "predict-disk", "predict-ctrl-c"],
)
def test_the_old_output_survives(tmp_path, command, mishap, status):
    edges = fr.datasets.make_signed_network(60, 400, random_state=0)
    edges.to_csv(tmp_path / "edges.csv", index=False)
    fr.TrustPredictor().fit(edges).save(tmp_path / "model")
    (tmp_path / "out").write_text("old")
    code = (
        "import os, resource, signal, sys, threading, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"{mishap}\nfrom fastrust.cli import main\nsys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", code, *command.split()], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (status, status == 2), done.stderr
    assert (tmp_path / "out").read_text() == "old"
    assert mishap == KILL or len(list(tmp_path.iterdir())) == 3
