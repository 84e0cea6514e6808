"""Train a model on a corpus or a prepared folder. Run it again to resume."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..models.config import ARCHITECTURES, DEFAULT_ENCODER, INFILL, INFILL_ARCHITECTURE, METHODS, TRANSFORMER
from ..text.corpus import read_corpus
from .options import (
    CORPUS_HELP,
    add_corpus_options,
    add_output_options,
    add_preparation_options,
    corpus_options,
    given_preparation_flags,
    number,
    preparation_settings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=f"{CORPUS_HELP}, or a prepared folder")
    add_output_options(parser, "MODEL", "model folder")
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=TRANSFORMER,
        help="train from scratch (default), or fill masks with a pretrained encoder",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help=f"for infill: a BERT-like hub name or folder (default: {DEFAULT_ENCODER})",
    )
    parser.add_argument(
        "--arch",
        choices=ARCHITECTURES,
        help="the generator's sizes (default: mask_transformer_small; mask_transformer with --preset paper)",
    )
    parser.add_argument(
        "--discriminator",
        choices=["multiclass", "conditional"],
        help="the kind of discriminator (default: multiclass)",
    )
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--minutes", type=number(float, 0.01), metavar="N", help="fit the run into this time")
    length.add_argument("--updates", type=number(int, 1), metavar="N", help="train for this many updates")
    parser.add_argument(
        "--keep-work", action="store_true", help="keep MODEL.work, with checkpoints and the log"
    )
    add_corpus_options(parser)
    add_preparation_options(parser)


def run(args: argparse.Namespace) -> None:
    from ..data.prepared import PREPARED_FORMAT, PreparedFolder
    from ..training import TrainingSettings, train_model

    folder = Path(args.corpus[0])
    is_prepared = len(args.corpus) == 1 and PREPARED_FORMAT.holds(folder)
    if is_prepared and (flags := given_preparation_flags(args)):
        raise InputError(f"{folder} is prepared already, so {flags[0]} has no effect; give it to `prepare`")
    train_model(
        PreparedFolder(folder) if is_prepared else read_corpus(args.corpus, corpus_options(args)),
        args.out,
        preparation_settings(args),
        TrainingSettings(_model_options(args), args.preset, args.seed, args.minutes, args.updates),
        overwrite=args.overwrite,
        keep_work=args.keep_work,
    )


def _model_options(args: argparse.Namespace) -> dict[str, str]:
    """fairseq-train's options for the method."""
    for name in ("arch", "discriminator") if args.method == INFILL else ("encoder",):
        if getattr(args, name) is not None:
            raise InputError(f"--{name} has no effect with --method {args.method}")
    if args.method == INFILL:
        return {"arch": INFILL_ARCHITECTURE, "encoder": args.encoder or DEFAULT_ENCODER}
    arch = args.arch or ("mask_transformer" if args.preset == "paper" else "mask_transformer_small")
    return {"arch": arch, "discriminator": args.discriminator or "multiclass"}
