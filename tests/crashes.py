"""Faults made in this process."""

import os
import resource
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def kill_points(root, copies, wanted=lambda action, path: True):
    """Copy `root` before each rename and removal. A copy is what SIGKILL would leave at that moment."""
    states = []

    def watch(action):
        act = getattr(os, action)

        def watched(*paths, **options):
            if wanted(action, os.path.basename(paths[-1])):
                states.append(shutil.copytree(root, copies / str(len(states))))
            return act(*paths, **options)

        return watched

    with pytest.MonkeyPatch.context() as patch:
        for action in ("replace", "rename", "unlink", "rmdir"):
            patch.setattr(os, action, watch(action))
        yield states


@contextmanager
def room_for(size):
    """The system refuses to let a file grow beyond `size` bytes, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    """Everything under `folder`, hidden files and empty folders too."""
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
