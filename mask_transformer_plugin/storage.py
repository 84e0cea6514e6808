"""Writing files and versioned folders so that a crash or a mistake loses nothing."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to. It becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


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


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder whose manifest holds the format version and the digest of every file."""

    description: str
    manifest_name: str
    version: int
    editable: tuple[str, ...] = ()  # files that users may change, and which have no digest

    def holds(self, folder: Path) -> bool:
        return (folder / self.manifest_name).is_file()

    def read(self, folder: Path) -> dict[str, Any]:
        """Return the manifest, once the version and the files are known to be good."""
        manifest = self._read_manifest(folder)
        if manifest.pop("checksum", None) != _checksum(manifest):
            raise InputError(f"the {self.description} {folder} is damaged: {self.manifest_name} was changed")
        for name, digest in manifest["files"].items():
            if not (folder / name).is_file():
                raise InputError(f"the {self.description} {folder} is damaged: {name} is missing")
            if name not in self.editable and file_digest(folder / name) != digest:
                raise InputError(f"the {self.description} {folder} is damaged: {name} was changed or cut off")
        return manifest

    def check_writable(self, folder: Path, *, overwrite: bool) -> None:
        """Refuse a destination with contents, unless they are of this kind alone and may be replaced."""
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        if not present:
            return
        own = {self.manifest_name, *self._read_manifest(folder)["files"]} if self.holds(folder) else set()
        if others := sorted(present - own):
            raise InputError(
                f"{folder} holds something else ({', '.join(others[:3])}); choose a new or empty folder"
            )
        if not overwrite:
            raise InputError(f"{folder} is already a {self.description}; choose another, or pass --overwrite")

    @contextmanager
    def create(self, folder: Path, *, overwrite: bool) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yield a staging folder and a manifest to fill. They become `folder` if the block ends well."""
        self.check_writable(folder, overwrite=overwrite)
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.partial-", dir=folder.parent) as scratch:
            staging = Path(scratch) / "new"
            staging.mkdir()
            manifest: dict[str, Any] = {"format_version": self.version}
            yield staging, manifest
            manifest["files"] = {
                path.name: None if path.name in self.editable else file_digest(path)
                for path in sorted(staging.iterdir())
            }
            write_json(staging / self.manifest_name, manifest | {"checksum": _checksum(manifest)})
            self.check_writable(folder, overwrite=overwrite)  # the work may have taken long
            self._move_into_place(staging, folder)

    def _move_into_place(self, staging: Path, folder: Path) -> None:
        if not folder.exists():
            staging.rename(folder)
        elif self.holds(folder):
            replaced = folder.rename(staging.with_name("replaced"))
            try:
                staging.rename(folder)
            except BaseException:
                replaced.rename(folder)
                raise
        else:
            # An empty folder may be a mount point or the working directory, so it has to stay.
            for path in sorted(staging.iterdir(), key=lambda path: path.name == self.manifest_name):
                shutil.move(path, folder / path.name)

    def _read_manifest(self, folder: Path) -> dict[str, Any]:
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
