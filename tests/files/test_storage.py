"""Folders under kills, rivals and a full disk."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from crashes import contents, kill_points, room_for

from mask_transformer_plugin import InputError
from mask_transformer_plugin.files.staging import SCRATCH
from mask_transformer_plugin.files.storage import FolderFormat, atomic_path, write_text

FORMAT = FolderFormat("test folder", "manifest.json", version=1, editable=("edited",))
OLD, NEW = {"a": "1", "edited": "1", "only-old": "1"}, {"a": "2", "edited": "2", "only-new": "2"}


def write(folder, files):
    with FORMAT.create(folder, overwrite=True) as (staging, _):
        for name, text in files.items():
            write_text(staging / name, text)


def read(folder):
    return {name: (folder / name).read_text() for name in FORMAT.read(folder)["files"]}


def killed_writes(tmp_path, before):
    out = tmp_path / "root" / "out"
    (out.parent if before == "absent" else out).mkdir(parents=True)
    if before == "whole":
        write(out, OLD)
    with kill_points(out.parent, tmp_path / "states") as states:
        write(out, NEW)
    assert len(states) > 8
    return states


@pytest.mark.parametrize("before", ["absent", "empty", "whole"])
def test_after_a_kill_anywhere_the_same_write_finishes_and_leaves_no_litter(tmp_path, before):
    for state in killed_writes(tmp_path, before):
        write(state / "out", NEW)
        assert contents(state) == contents(tmp_path / "root")
    assert sorted(contents(tmp_path / "root")) == [
        "out",
        *sorted(f"out/{n}" for n in [*NEW, "manifest.json"]),
    ]


@pytest.mark.parametrize("before", ["absent", "empty", "whole"])
def test_after_a_kill_anywhere_a_reader_finds_the_old_files_or_the_new(tmp_path, before):
    found = [read(s / "out") if FORMAT.holds(s / "out") else None for s in killed_writes(tmp_path, before)]
    old, switch = OLD if before == "whole" else None, found.index(NEW)
    assert switch and found == [old] * switch + [NEW] * (len(found) - switch)


def test_a_folder_that_is_replaced_stays_the_same_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for files in (OLD, NEW):
        write(tmp_path, files)
    assert sorted(os.listdir()) == sorted([*NEW, "manifest.json"])


def test_a_second_writer_is_refused_and_a_reader_disturbs_nothing(tmp_path):
    write(out := tmp_path / "out", OLD)
    with FORMAT.create(out, overwrite=True) as (staging, _), ThreadPoolExecutor() as others:
        write_text(staging / "a", "3")
        with pytest.raises(InputError, match="another run is writing"):
            others.submit(write, out, NEW).result()
        assert others.submit(read, out).result() == OLD
    assert read(out) == {"a": "3"}


def test_a_plan_touches_nothing_outside_its_folder(tmp_path):
    write(out := tmp_path / "out", OLD)
    (tmp_path / "thesis").write_text("years of work")
    write_text(out / SCRATCH / "new" / "a", "1")
    write_text(out / SCRATCH / "plan.json", json.dumps({"manifest": "a", "obsolete": ["../thesis"]}))
    assert read(out) == OLD and (tmp_path / "thesis").exists()


def test_each_file_is_synced_before_it_gets_its_name(tmp_path, monkeypatch):
    synced, rename = set(), os.replace

    def checked_rename(source, target):
        assert {path.stat().st_ino for path in [source, *source.glob("*")]} <= synced
        rename(source, target)

    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", checked_rename)
    for text in "12":
        with FORMAT.create(tmp_path / "out", overwrite=True) as (staging, _):
            (staging / "a").write_text(text)
        assert read(tmp_path / "out") == {"a": text}
        synced.clear()


@pytest.mark.parametrize("name", ["ascii", "é"])  # torch writes to the two in different ways
@pytest.mark.parametrize(
    "fill", [lambda path: torch.save(torch.ones(10**6), path), lambda path: path.write_bytes(bytes(10**7))]
)
def test_a_full_disk_is_named_and_the_old_files_stay(tmp_path, name, fill):
    write(out := tmp_path / name, OLD)
    before = contents(tmp_path)
    with room_for(10**6):
        with pytest.raises(OSError, match="disk is full"), FORMAT.create(out, overwrite=True) as (staging, _):
            fill(staging / "a")
        with pytest.raises(OSError, match="disk is full"), atomic_path(out / "a") as partial:
            fill(partial)
    assert contents(tmp_path) == before
