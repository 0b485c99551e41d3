"""Two real processes under accelerate, on a CPU."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

pytest.importorskip("torch", reason="install the hf extra to test local models")

import psutil

from pediabench_lm import RunSettings, run_model
from tests.support.servers import lines_in, replies_in
from tests.support.tiny_models import saved_model

TASKS, GENERATION = "pediabench_tof_ll,pediabench_mc,pediabench_pa", "max_gen_toks=32"


def launch(model, out):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = (
        f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}"
    )
    command = [sys.executable, "-m", "accelerate.commands.launch", *launcher.split()]
    command += ["-m", "pediabench_lm", "run", "--model_args", f"pretrained={model}", "--out", out]
    command += ["--tasks", TASKS, "--gen_kwargs", GENERATION]
    only_here = {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    return psutil.Popen(command, env=os.environ | only_here, stdout=subprocess.PIPE, text=True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named for Linux")
def test_two_processes_share_a_run_that_is_killed_and_resumed(tmp_path):
    model, out = saved_model(tmp_path / "model"), tmp_path / "out"
    with launch(model, out) as first:
        deadline = time.monotonic() + 200
        while not lines_in(out) and first.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        processes = [*first.children(recursive=True), first]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    kept = lines_in(out)
    assert 0 < kept < 74

    with launch(model, out) as second:
        assert second.communicate(timeout=200)[0].count("Objective total:") == 1  # one report
    assert (second.returncode, lines_in(out)) == (0, 74)
    alone = RunSettings(
        tmp_path / "alone", "hf", {"pretrained": model}, TASKS, gen_kwargs=GENERATION
    )
    assert replies_in(out) == replies_in(run_model(alone).folder)
    # Each process took every other question, and the first one's share is written first.
    written = [key for key in replies_in(out) if key.startswith("tof")]
    assert sorted(written[:12]) == sorted(written)[::2]
