"""Writing files and versioned folders so that a crash or a mistake loses nothing."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from .disk import durable_rename, hidden_beside, naming_destination, naming_full_disk
from .staging import SCRATCH, commit, recover, staging_folder

# What a system puts into folders unasked.
SYSTEM_FILES = frozenset({".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", "__MACOSX"})


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield an empty file to write to. If the block ends well it becomes `path`, with that one's mode."""
    partial = hidden_beside(path, f".{os.getpid()}.partial")
    try:
        with naming_full_disk(path):
            with naming_destination(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                partial.touch(0o600 if path.exists() else 0o666)
            yield partial
            with suppress(OSError):  # there may be no earlier file, and some disks have no modes
                shutil.copymode(path, partial)
            with naming_destination(path):
                durable_rename(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def is_partial(path: Path) -> bool:
    """Whether this is one of `atomic_path`'s temporary names."""
    return re.fullmatch(r"\..+\.\d+\.partial", path.name) is not None


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def json_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def refuse_other_files(folder: Path, names: Iterable[str]) -> None:
    """`names` are those in `folder` that its writer did not put there."""
    if others := sorted(name for name in names if name not in SYSTEM_FILES):
        raise InputError(
            f"{folder} holds something else ({', '.join(others[:3])}); choose a new or empty folder"
        )


def _files_under(path: Path, root: Path) -> list[str]:
    """At any depth, named from `root` with forward slashes."""
    files = [each for each in path.rglob("*") if not each.is_dir()] if path.is_dir() else [path]
    return sorted(each.relative_to(root).as_posix() for each in files if each.name not in SYSTEM_FILES)


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder whose manifest holds the format version and the digest of every file."""

    description: str
    manifest_name: str
    version: int
    editable: tuple[str, ...] = ()  # files that users may change, and which have no digest
    optional: tuple[str, ...] = ()  # those of them that users may also remove

    def holds(self, folder: Path) -> bool:
        recover(folder)
        return (folder / self.manifest_name).is_file()

    def read(self, folder: Path) -> dict[str, Any]:
        """Return the manifest, once the version and the files are known to be good."""
        recover(folder)
        manifest = self.read_manifest(folder)
        if manifest.pop("checksum", None) != json_digest(manifest):
            raise InputError(f"the {self.description} {folder} is damaged: {self.manifest_name} was changed")
        for name, digest in manifest["files"].items():
            if name not in self.optional and not (folder / name).is_file():
                raise InputError(f"the {self.description} {folder} is damaged: {name} is missing")
            if name not in self.editable and file_digest(folder / name) != digest:
                raise InputError(f"the {self.description} {folder} is damaged: {name} was changed or cut off")
        return manifest

    def check_writable(self, folder: Path, *, overwrite: bool) -> None:
        """Refuse a destination with contents, unless they are of this kind alone and may be replaced."""
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
        own = self._own_files(folder)
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        present -= {SCRATCH, *SYSTEM_FILES}
        if not present:
            return
        # Even what was written as a file may be a folder of the user's by now.
        entries = {name.partition("/")[0] for name in own}
        inside = {name for each in present & entries for name in _files_under(folder / each, folder)}
        refuse_other_files(folder, (present - entries | inside) - own)
        if not overwrite:
            raise InputError(f"{folder} is already a {self.description}; choose another, or pass --overwrite")

    @contextmanager
    def create(self, folder: Path, *, overwrite: bool) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yield a staging folder and a manifest to fill. They become `folder` if the block ends well."""
        self.check_writable(folder, overwrite=overwrite)
        folder = folder.resolve()
        with naming_full_disk(folder), staging_folder(folder) as staging:
            manifest: dict[str, Any] = {"format_version": self.version}
            yield staging, manifest
            manifest["files"] = {
                name: None if name in self.editable else file_digest(staging / name)
                for name in _files_under(staging, staging)
            }
            write_json(staging / self.manifest_name, manifest | {"checksum": json_digest(manifest)})
            self.check_writable(folder, overwrite=overwrite)  # the work may have taken long
            old = {name.partition("/")[0] for name in self._own_files(folder)}
            commit(staging, folder, manifest=self.manifest_name, old=old)

    def _own_files(self, folder: Path) -> set[str]:
        return {self.manifest_name, *self.read_manifest(folder)["files"]} if self.holds(folder) else set()

    def read_manifest(self, folder: Path) -> dict[str, Any]:
        """Unlike `read`, this does not check the files."""
        path = folder / self.manifest_name
        if not folder.exists():
            raise InputError(f"the {self.description} {folder} does not exist")
        if not path.is_file():
            raise InputError(f"{folder} is not a {self.description}: it has no {self.manifest_name}")
        try:
            manifest = json.loads(path.read_text(encoding="utf-8-sig"))
            newer = manifest["format_version"] > self.version
            if not newer:
                manifest["files"] = dict(manifest["files"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from error
        if newer:
            raise InputError(
                f"{folder} has format version {manifest['format_version']}, and this release reads up to "
                f"{self.version}; upgrade mask-transformer"
            )
        return manifest
