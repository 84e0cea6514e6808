"""What a method is. Nothing here loads torch, so the command's help can list the methods quickly."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from .budget import BudgetRules

if TYPE_CHECKING:
    from argparse import Namespace
    from pathlib import Path

    import torch
    from fairseq.data import FairseqDataset

    from ..data.prepared import PreparedFolder
    from ..data.preprocessor import Analyser
    from ..search.candidates import Candidate, Request
    from ..search.rewriter import Rewriter
    from .checkpoints import Checkpoint
    from .objective import Objective

# A registered fairseq model. Its `config` is a dataclass of plain values that builds it again. Checkpoints
# store that, and the task hands it to `build_model` as `task.saved_config`.
Network = Any
# fairseq-train's options, by their flags without the dashes in front. A list repeats its flag.
Options = Mapping[str, str | list[str]]


def as_options(given: dict[str, Any], preset: str) -> Options:
    """Each flag of `train` as fairseq-train's of the same name."""
    return {
        name.replace("_", "-"): value if isinstance(value, list) else str(value)
        for name, value in given.items()
    }


@dataclass(frozen=True)
class Description:
    name: str  # for --method, and in checkpoints and model folders
    summary: str  # for the help
    model: str  # the network's name in fairseq's registry
    architectures: tuple[str, ...]  # for fairseq's --arch
    criterion: str  # the one that `train` uses
    load: Callable[[], Method]  # imports the rest
    # The method's own flags of `train`, by name, as keywords of argparse's `add_argument`. No defaults.
    flags: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # The flags that were given, and the preset -> fairseq-train's options. They identify a work folder.
    fairseq_options: Callable[[dict[str, Any], str], Options] = as_options
    # Of the fairseq commands' options that not every method can follow, those that this one can.
    own_options: tuple[str, ...] = ()
    has_fairseq_search: bool = False  # whether its rewriter has a `fairseq_generator`


class Teacher(Protocol):
    def __call__(
        self, texts: Sequence[str], source: int, target: int, nbest: int
    ) -> Sequence[tuple[Request, list[Candidate]]]:
        """Each sentence of `texts`, and its best candidates by guided decoding."""


class Run(Protocol):
    """What `train` offers to the stages that a method has before its own training. All of it resumes."""

    prepared: PreparedFolder
    folder: Path  # for the stages' own files
    seed: int

    def seconds_for(self, stage: str, share: float) -> float | None:
        """That share of the time that is left of --minutes, if it was given."""

    def train_teacher(self, options: Options, seconds: float | None) -> Teacher:
        """Train a model of any method on the prepared folder."""

    def leave(self, path: Path) -> Path:
        """Copy a file beside the model folder for the user, and return the copy's path."""


class Method(Protocol):
    description: Description

    def input_files(self, options: Options) -> list[Path]:
        """The files that `options` name. Their contents are part of what identifies a run."""
        return []

    def run_stages(self, run: Run, options: Options) -> Options:
        """Do what `train` must do before fairseq's run, and return that run's options."""
        return options

    def check_options(self, options: Options) -> None:
        """Refuse what `fairseq_options` gave, if it cannot work, before `train` starts its long work."""
        return None

    def settle_options(self, args: Namespace, prepared: PreparedFolder, resumed: Checkpoint | None) -> None:
        """Fill in and check fairseq-train's options, the schedule's among them."""

    def budget_rules(self, args: Namespace, prepared: PreparedFolder) -> BudgetRules:
        """How --minutes may change the default run, whose settled options are `args`."""
        return BudgetRules(fewest_updates=1, most_updates=args.max_update)

    def dataset(self, network: Network, prepared: PreparedFolder, options: Any) -> FairseqDataset:
        """The examples to train on. `options` are the task's."""

    def objective(self, task: Any, network: Network, criterion_options: Any) -> Objective: ...

    def rewriter(self, network: Network, prepared: PreparedFolder, engine: str) -> Rewriter:
        """For a network that fairseq has built."""

    def analyser(self, checkpoint: Checkpoint, prepared: PreparedFolder) -> Analyser:
        """The masker and the ranker that go into a model folder."""
        return prepared.preprocessor

    def export(self, checkpoint: Checkpoint, prepared: PreparedFolder, folder: Path, *, half: bool) -> None:
        """Write the method's own files into a model folder."""

    def make_self_contained(self, folder: Path, *, half: bool) -> None:
        """Add to an exported folder whatever it would otherwise download."""
        return None

    def load(self, folder: Path, analyser: Analyser, device: torch.device, engine: str) -> Rewriter:
        """From the files that `export` wrote."""
