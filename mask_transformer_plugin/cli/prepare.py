"""Train the masker on a corpus, and write the masked corpus for fairseq-train."""

import argparse

from ..corpus.corpus import read_corpus
from .options import (
    CORPUS_HELP,
    add_corpus_options,
    add_output_options,
    add_preparation_options,
    corpus_options,
    preparation_settings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=CORPUS_HELP)
    add_output_options(parser, "PREPARED", "prepared folder")
    add_corpus_options(parser)
    add_preparation_options(parser)


def run(args: argparse.Namespace) -> None:
    corpus = read_corpus(args.corpus, corpus_options(args))

    from ..data.preparation import prepare
    from ..data.summary import summarise

    print(summarise(prepare(corpus, args.out, preparation_settings(args), overwrite=args.overwrite)))
