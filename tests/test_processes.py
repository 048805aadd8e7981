"""Two CPU processes on loopback against one."""

import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from tiny import values, vocabulary_rows

from modeling_qde import load_model
from modeling_qde.cli import main

NEW = vocabulary_rows(7, ["es"], seed=1)


def launch(launcher, *commands, **environment):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start = {
        "torchrun": f"torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}",
        "accelerate": "accelerate.commands.launch --multi_gpu --num_processes 2 "
        f"--main_process_ip 127.0.0.1 --main_process_port {port}",
    }[launcher]
    return subprocess.run(
        [sys.executable, "-m", *start.split(), Path(__file__).with_name("launched.py"), *commands],
        env=os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""} | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_a_killed_run_resumes_and_all_results_equal_one_processs(encoders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # 43 rows in batches of 7: the shares are unequal, and in the last batch one process has no row.
    pd.DataFrame(vocabulary_rows(43, ["es"])).to_csv("train.csv", index=False)
    pd.DataFrame(vocabulary_rows(21, ["es"], seed=2)).to_csv("held.csv", index=False)
    pd.DataFrame(vocabulary_rows(30, ["fr"], seed=3)).to_csv("fr.csv", index=False)
    pd.DataFrame(NEW).to_csv("new.csv", index=False)
    Path("text.txt").write_text("\n".join(row["L1_context"] for row in vocabulary_rows(200)))

    def commands(name):
        return [
            f"train --train train.csv --validation held.csv --encoder {encoders()} --batch-size 7 --epochs 2 "
            f"--set kernel_points=0 --set rival_words=100 --set head_dropout=0 --output {name}",
            f"predict new.csv --model {name} --output {name}.csv",
            f"adapt fr.csv --model {name} --epochs 1 --output {name}-fr",
            f"pretrain text.txt --encoder {encoders()} --epochs 1 --output {name}-encoder",
        ]

    assert [main(shlex.split(command)) for command in commands("one")[:3]] == [0] * 3
    killed = launch("torchrun", commands("two")[0], KILL_AT="12")
    assert killed.returncode and not Path("two").exists()
    assert list(Path("two.checkpoints").glob("*/checkpoint-10/complete")), killed.stderr
    resumed = launch("accelerate", *commands("two"))
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stderr.count("checkpoint-10") == 1
    assert [resumed.stdout.count(line) for line in ("Saved the model", "Wrote 7 estimates")] == [1, 1]
    assert not list(Path().glob("*.checkpoints")) and Path("two-encoder/model.safetensors").exists()

    one, two = pd.read_csv("one.csv"), pd.read_csv("two.csv")
    assert two["L1_context"].tolist() == [row["L1_context"] for row in NEW]
    pd.testing.assert_frame_equal(two, one, atol=1e-3)
    french = vocabulary_rows(5, ["fr"], seed=4)
    one, two = (values(load_model(f"{name}-fr").predict(french)) for name in ("one", "two"))
    assert two == pytest.approx(one, abs=5e-3)


def test_other_commands_refuse_to_run_twice_at_once(monkeypatch, capsys):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert main(["calibrate", "log.csv", "--output", "items.csv"]) == 1
    assert "runs as one process" in capsys.readouterr().err
