"""Model folders on the Hugging Face hub, named OWNER/NAME or OWNER/NAME@REVISION."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import InputError
from ..methods.exported import MODEL_FORMAT
from ..nn.pretrained import first_line

_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)


class Repository(NamedTuple):
    name: str
    revision: str | None  # a branch, a tag or a commit


def repository_named(name: str) -> Repository | None:
    """Beside a folder `runs`, runs/modle is a slip, and must not fetch a stranger's model of that name."""
    if not (match := _NAME.fullmatch(name)) or Path(name).exists():
        return None
    return Repository(match[1], match[2]) if match[2] or not Path(name).parent.is_dir() else None


def download_model(repository: Repository) -> Path:
    """Return its folder in the hub's cache. Only the manifest's files are fetched, all of one commit."""
    name, revision = repository
    failure = f"there is no model folder {'@'.join(filter(None, repository))}, and"
    try:
        import huggingface_hub as hub
    except ImportError as error:
        raise InputError(
            f"{failure} one from the Hugging Face hub needs: pip install huggingface_hub "
            "(in the package's `pretrained` extra)"
        ) from error

    wanted = MODEL_FORMAT.manifest_name
    try:
        if not isinstance(hub.try_to_load_from_cache(name, wanted, revision=revision), str):
            # One request, since without a network a download is tried again for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(name, wanted, revision=revision))
        folder = Path(hub.hf_hub_download(name, wanted, revision=revision)).parent
        for wanted in MODEL_FORMAT.read_manifest(folder)["files"]:
            if (path := PurePosixPath(wanted)).is_absolute() or ".." in path.parts:
                raise ValueError("it lies outside the folder")
            if wanted not in MODEL_FORMAT.optional:
                hub.hf_hub_download(name, wanted, revision=folder.name)  # which is the commit
    except InputError:
        raise
    except Exception as error:  # the errors are those of whichever HTTP client this version has
        cause = _cause(error)
        raise InputError(f"{failure} the Hugging Face hub did not give its {wanted}: {cause}") from error
    return folder


def _cause(error: Exception) -> str:
    from huggingface_hub import errors

    for kind, cause in (
        (errors.RevisionNotFoundError, "the repository has no such branch, tag or commit"),
        (errors.RepositoryNotFoundError, "the repository does not exist, or needs `hf auth login`"),
        (errors.LocalEntryNotFoundError, "it cannot be reached, and the file is not in its cache"),
        (errors.EntryNotFoundError, "the repository has no such file"),
    ):
        if isinstance(error, kind):
            return cause
    return first_line(error)
