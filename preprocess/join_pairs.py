"""Write a table of pairs from a corpus whose train files are parallel, line by line."""

import argparse
import sys
from pathlib import Path

from mask_transformer_plugin.corpus.pairs import write_pairs
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.text.words import is_symbol, split_words, word_keys


def is_close(texts: tuple[str, ...], most: int) -> bool:
    """Whether the texts differ, and by no more than `most` words in length."""
    words = [tuple(key for key in word_keys(split_words(text)) if not is_symbol(key)) for text in texts]
    return len(set(map("".join, words))) > 1 and max(map(len, words)) - min(map(len, words)) <= most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of train.<style>.txt")
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument(
        "--within",
        type=int,
        metavar="N",
        help="keep only rows whose texts differ, and whose lengths are within N words of each other",
    )
    args = parser.parse_args()
    columns = {path.name.split(".")[1]: read_lines(path) for path in sorted(args.corpus.glob("train.*.txt"))}
    if len(columns) < 2 or len(set(map(len, columns.values()))) > 1:
        counts = ", ".join(f"{style} {len(lines)}" for style, lines in columns.items()) or "none"
        raise InputError(f"{args.corpus} needs two or more train files of equal length; it has {counts}")
    rows = (
        row
        for row in zip(*columns.values(), strict=True)
        if args.within is None or is_close(row, args.within)
    )
    write_pairs(args.out, list(columns), (dict(zip(columns, row, strict=True)) for row in rows))


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
