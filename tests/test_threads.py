"""The defaults for torch's threads, which must be set before it is imported."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from mask_transformer_plugin import _startup_hook as hook

SPINNING = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "1"}
TWO_CORES = {"cpu.max": "200000 100000\n"}


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": f"{quota}\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("files", "own", "added"),
    [
        ({}, {}, SPINNING),
        ({"cpu.max": "max 100000\n"}, {}, SPINNING),
        (version_1(-1), {}, SPINNING),
        ({"cpu.max": "1600000 100000\n"}, {}, SPINNING),
        (TWO_CORES, {}, SPINNING | {"OMP_NUM_THREADS": "2"}),
        (version_1(300000), {}, SPINNING | {"OMP_NUM_THREADS": "3"}),
        ({"cpu.max": "20000 100000\n"}, {}, SPINNING | {"OMP_NUM_THREADS": "1"}),
        (TWO_CORES, {"OMP_NUM_THREADS": "6"}, SPINNING),
        (TWO_CORES, {"MKL_NUM_THREADS": "6"}, SPINNING),
        (TWO_CORES, {"OMP_WAIT_POLICY": "active"}, {"OMP_NUM_THREADS": "2"}),
        ({}, {"GOMP_SPINCOUNT": "5"}, {}),
    ],
)
def test_threads_follow_the_quota_and_the_users_setting_wins(tmp_path, monkeypatch, files, own, added):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    eight_cores = SimpleNamespace(environ=dict(own), path=os.path, sched_getaffinity=lambda _: range(8))
    monkeypatch.setattr(hook, "os", eight_cores)
    monkeypatch.setattr(hook, "sys", SimpleNamespace(modules={}))
    monkeypatch.setattr(hook, "_CGROUP", str(tmp_path))
    hook.set_thread_defaults()
    assert eight_cores.environ == own | added


def in_a_container_of_one_core(program, folder, *arguments):
    (folder / "cpu.max").write_text("100000 100000\n")
    own = ("OMP_", "GOMP_", "KMP_", "MKL_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    start = f"from mask_transformer_plugin import _startup_hook as hook; hook._CGROUP = {str(folder)!r}\n"
    line = [sys.executable, "-c", start + program, *arguments]
    done = subprocess.run(line, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.skipif(sys.platform != "linux", reason="quotas are Linux's")
@pytest.mark.parametrize(
    "entry",
    [
        "from mask_transformer_plugin.cli.main import main; main(['mask', '--model', 'missing'])",
        "from mask_transformer_plugin import StyleTransfer",
    ],
)
def test_the_command_and_the_api_set_them_in_time_for_torch_and_the_workers(tmp_path, entry):
    program = f"""{entry}
import os, torch
from mask_transformer_plugin.inference.workers import worker_count
print(os.environ["GOMP_SPINCOUNT"], torch.get_num_threads())
print(worker_count(None, "cpu"), worker_count(3, "cpu"))"""
    assert in_a_container_of_one_core(program, tmp_path) == ["1000", "1", "1", "3"]


@pytest.mark.parametrize(("plugin", "spins"), [("./mask_transformer_plugin/", "1000"), ("another", "None")])
def test_fairseqs_commands_get_them_only_with_this_plugin(tmp_path, plugin, spins):
    program = "hook.install(); import os, fairseq_cli; print(os.environ.get('GOMP_SPINCOUNT'))"
    assert in_a_container_of_one_core(program, tmp_path, "--user-dir", plugin) == [spins]
