"""Make a model folder from a fairseq-train checkpoint."""

import argparse
import logging
from pathlib import Path

from .options import add_output_options

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prepared", type=Path, metavar="PREPARED", help="the folder that it was trained on")
    parser.add_argument("checkpoint", type=Path, metavar="CHECKPOINT", help="such as checkpoint_best.pt")
    add_output_options(parser, "MODEL", "model folder")
    parser.add_argument("--mask-share", type=float, metavar="N", help="mask this share, not the checkpoint's")
    parser.add_argument("--half", action="store_true", help="store weights in 16 bits, at half the size")
    parser.add_argument(
        "--self-contained",
        action="store_true",
        help="include a pretrained backbone, so that nothing is downloaded",
    )


def run(args: argparse.Namespace) -> None:
    from ..data.prepared import PreparedFolder
    from ..training.export import export_model

    export_model(
        PreparedFolder(args.prepared, args.mask_share),
        args.checkpoint,
        args.out,
        overwrite=args.overwrite,
        half=args.half,
        self_contained=args.self_contained,
    )
    logger.info("wrote the model to %s", args.out)
