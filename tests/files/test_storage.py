"""Folders under kills, rivals and a full disk."""

import errno
import fcntl
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from crashes import contents, kill_points, room_for

from mask_transformer_plugin import InputError
from mask_transformer_plugin.files.staging import SCRATCH, claim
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


def test_a_replaced_file_keeps_its_mode(tmp_path):
    write(out := tmp_path / "out", OLD)
    write_text(single := tmp_path / "single", "1")
    usual = single.stat().st_mode
    for path in (out / "a", single):
        path.chmod(0o600)
    write(out, NEW)
    with atomic_path(single) as partial:
        assert partial.stat().st_mode & 0o077 == 0
    assert [path.stat().st_mode & 0o777 for path in (out / "a", single)] == [0o600, 0o600]
    assert (out / "only-new").stat().st_mode == usual


def test_what_a_system_leaves_in_a_folder_does_not_block_it(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / ".DS_Store").touch()
    with FORMAT.create(tmp_path, overwrite=False) as (staging, _):
        write_text(staging / "kept/a", "1")
    (tmp_path / "kept/.DS_Store").touch()
    write(tmp_path, NEW_TREE)
    assert read(tmp_path) == NEW_TREE and (tmp_path / "lost+found").is_dir()


@pytest.mark.parametrize("name", ["x" * 254, "語" * 84], ids=["ascii", "wide"])
def test_a_name_may_be_as_long_as_the_system_allows(tmp_path, name):
    write(tmp_path / name, OLD)
    with atomic_path(tmp_path / f"{name}1") as first, atomic_path(tmp_path / f"{name}2") as second:
        assert first != second
    assert read(tmp_path / name) == OLD and len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("writer", [write_text, write])
def test_a_read_only_folder_is_named_and_our_temporary_files_are_not(tmp_path, monkeypatch, writer):
    def refuse(path, *_):  # modes do not stop root
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    with monkeypatch.context() as patch, pytest.raises(InputError) as caught:
        patch.setattr(os, "open", refuse)
        writer(tmp_path / "out", "")
    named = tmp_path / "out" if writer is write_text else tmp_path
    assert str(caught.value) == f"cannot write to {named}: Read-only file system"


def test_a_file_is_open_for_writing_when_it_is_synced_as_windows_needs(tmp_path, monkeypatch):
    modes = []
    monkeypatch.setattr(os, "fsync", lambda at: modes.append(fcntl.fcntl(at, fcntl.F_GETFL) & os.O_ACCMODE))
    write_text(tmp_path / "a", "1")
    assert modes == [os.O_RDWR, os.O_RDONLY]  # the file, and its folder


def test_a_lock_excludes_even_if_its_last_holder_removes_the_file_just_then(tmp_path, monkeypatch):
    """This sets the lowest version of filelock."""
    flock = fcntl.flock

    def flock_after_removal(*args):
        for lock in tmp_path.glob(".out.*.lock"):
            monkeypatch.setattr(fcntl, "flock", flock)
            lock.unlink()
        flock(*args)

    monkeypatch.setattr(fcntl, "flock", flock_after_removal)
    with claim(tmp_path / "out"), ThreadPoolExecutor() as others, pytest.raises(InputError, match="another"):
        others.submit(write, tmp_path / "out", NEW).result()
