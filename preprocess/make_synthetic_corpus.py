"""Write a synthetic corpus of reviews, for trying the commands without a download."""

import argparse
from pathlib import Path

from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.corpus.synthetic_grammar import STYLES
from mask_transformer_plugin.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--styles", nargs="+", choices=STYLES, default=STYLES[:2], help="default: negative positive"
    )
    args = parser.parse_args()
    try:
        write_synthetic_corpus(args.out, styles=args.styles)
    except InputError as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")


if __name__ == "__main__":
    main()
