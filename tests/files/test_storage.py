"""Folders under kills, rivals and a full disk."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from crashes import contents, kill_points, room_for

from mask_transformer_plugin import InputError
from mask_transformer_plugin.files.staging import SCRATCH
from mask_transformer_plugin.files.storage import FolderFormat, atomic_path, write_text

FORMAT = FolderFormat("test folder", "manifest.json", version=1, editable=("edited",))
OLD, NEW = {"a": "1", "edited": "1", "only-old": "1"}, {"a": "2", "edited": "2", "only-new": "2"}
# A subfolder that stays, one that goes, one that comes, and names that change between file and folder.
OLD_TREE = {"kept/a": "1", "kept/deep/only-old": "1", "gone/a": "1", "to-file/a": "1", "to-folder": "1"}
NEW_TREE = {"kept/a": "2", "kept/only-new": "2", "come/deep/a": "2", "to-file": "2", "to-folder/a": "2"}
LAYOUTS = pytest.mark.parametrize(("old", "new"), [(OLD, NEW), (OLD_TREE, NEW_TREE)], ids=["flat", "nested"])


def write(folder, files):
    with FORMAT.create(folder, overwrite=True) as (staging, _):
        for name, text in files.items():
            write_text(staging / name, text)


def read(folder):
    return {name: (folder / name).read_text() for name in FORMAT.read(folder)["files"]}


def killed_writes(tmp_path, before, old, new):
    out = tmp_path / "root" / "out"
    (out.parent if before == "absent" else out).mkdir(parents=True)
    if before == "whole":
        write(out, old)
    with kill_points(out.parent, tmp_path / "states") as states:
        write(out, new)
    assert len(states) > 8
    return states


@LAYOUTS
@pytest.mark.parametrize("before", ["absent", "empty", "whole"])
def test_after_a_kill_anywhere_the_same_write_finishes_and_leaves_no_litter(tmp_path, before, old, new):
    for state in killed_writes(tmp_path, before, old, new):
        write(state / "out", new)
        assert contents(state) == contents(tmp_path / "root")
    files = [Path("out", name) for name in [*new, "manifest.json"]]
    assert set(contents(tmp_path / "root")) == {
        str(path) for file in files for path in (file, *file.parents[:-1])
    }


@LAYOUTS
@pytest.mark.parametrize("before", ["absent", "empty", "whole"])
def test_after_a_kill_anywhere_a_reader_finds_the_old_files_or_the_new(tmp_path, before, old, new):
    states = killed_writes(tmp_path, before, old, new)
    found = [read(state / "out") if FORMAT.holds(state / "out") else None for state in states]
    earlier, switch = old if before == "whole" else None, found.index(new)
    assert switch and found == [earlier] * switch + [new] * (len(found) - switch)


def test_a_folder_with_subfolders_is_replaced_only_on_request(tmp_path):
    write(tmp_path, OLD_TREE)
    with pytest.raises(InputError, match="pass --overwrite"), FORMAT.create(tmp_path, overwrite=False):
        pass
    assert read(tmp_path) == OLD_TREE


def test_damage_inside_a_subfolder_is_named(tmp_path):
    write(tmp_path, OLD_TREE)
    (tmp_path / "kept/deep/only-old").write_text("changed")
    with pytest.raises(InputError, match="kept/deep/only-old was changed"):
        read(tmp_path)
    shutil.rmtree(tmp_path / "kept/deep")
    with pytest.raises(InputError, match="kept/deep/only-old is missing"):
        read(tmp_path)


@pytest.mark.parametrize("name", ["kept/thesis", "kept/deep/thesis", "gone/mine/thesis", "to-folder/thesis"])
def test_a_foreign_file_inside_a_subfolder_is_never_removed(tmp_path, name):
    write(tmp_path, OLD_TREE)
    (tmp_path / "to-folder").unlink()  # a folder of the user's may take the name of one of its files
    write_text(tmp_path / name, "years of work")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"holds something else .{name}"):
        write(tmp_path, NEW_TREE)
    assert contents(tmp_path) == before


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
