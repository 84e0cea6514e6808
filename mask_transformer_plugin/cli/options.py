"""Options that several commands share."""

import argparse
import math
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files.delimited import NO_DELIMITER, QUOTINGS
from ..files.table import ReadingOptions
from ..masking.settings import MASKER_PRESETS, MaskerSettings, masker_settings
from ..shipped import READY_MODELS

if TYPE_CHECKING:
    from ..data.preparation import PreparationSettings

CORPUS_HELP = (
    "a table of texts and labels or of pairs, a folder of {train,valid,test}.<style>.txt or of a folder for "
    "each style, or style=FILE arguments"
)


def number(kind: type, lowest: float, highest: float = math.inf) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        if not lowest <= (value := kind(text)) <= highest or math.isinf(value):
            rule = f"at least {lowest}" if math.isinf(highest) else f"from {lowest} to {highest}"
            raise argparse.ArgumentTypeError(f"must be {rule}; got {text}")
        return value

    parse.__name__ = kind.__name__  # argparse names it when the conversion fails
    return parse


def add_output_options(parser: argparse.ArgumentParser, metavar: str, description: str) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar=metavar, help=f"the {description} to write"
    )
    parser.add_argument("--overwrite", action="store_true", help=f"replace an earlier {description}")


def add_model_option(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "--model",
        required=required,
        help=f"a model folder, a ready model ({', '.join(READY_MODELS)}), or OWNER/NAME on the hub",
    )


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a CUDA GPU if there is one)")


def add_workers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=number(int, 1, 256), metavar="N", help="processes (default: one a core, up to 8)"
    )


def add_source_style_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="source_style",
        metavar="STYLE",
        help="the input's style (default: predicted for each sentence)",
    )


def add_reading_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--text-column", metavar="COLUMN", help="a table's text, by name or number (default: guessed)")
    add("--sheet", metavar="SHEET", help="a workbook's sheet, by name or number (default: the only one)")
    add("--encoding", metavar="NAME", help="such as cp1251 (default: UTF-8, or else Windows-1252)")
    add(
        "--delimiter",
        type=_delimiter,
        metavar="CHAR",
        help="what parts the columns: a character, tab, or none (default: the only one that fits)",
    )
    add("--quoting", choices=QUOTINGS, help="how cells are quoted (default: double, unless another shows)")
    header = group.add_mutually_exclusive_group().add_argument
    header("--header", action="store_const", const=True, help="the first row names the columns")
    header("--no-header", action="store_const", const=False, dest="header", help="the first row is data")


def _delimiter(text: str) -> str:
    text = "\t" if text.lower() in ("tab", r"\t") else text
    if text != NO_DELIMITER and (len(text) != 1 or text in "\"'\\\r\n"):
        raise argparse.ArgumentTypeError(
            f"must be one character that is no quote, tab, or none; got {text!r}"
        )
    return text


def reading_options(args: argparse.Namespace) -> ReadingOptions:
    return ReadingOptions(
        sheet=args.sheet,
        encoding=args.encoding,
        delimiter=args.delimiter,
        header=args.header,
        quoting=args.quoting,
    )


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the corpus")
    add_reading_options(group)
    add = group.add_argument
    add("--style-column", metavar="COLUMN", help="a table's labels, by name or number (default: guessed)")
    add(
        "--style",
        action="append",
        metavar="STYLE=LABELS",
        help="a style and its labels or ratings, such as neg=1,2 or pos=4-5; give one for each style",
    )


def corpus_options(args: argparse.Namespace) -> ReadingOptions:
    styles = tuple(args.style or ())
    return replace(
        reading_options(args), text_column=args.text_column, style_column=args.style_column, styles=styles
    )


def given_reading_flags(args: argparse.Namespace) -> list[str]:
    names = ["text_column", "style_column", "style", "sheet", "encoding", "delimiter", "quoting"]
    flags = ["--" + name.replace("_", "-") for name in names if getattr(args, name) is not None]
    return flags + {True: ["--header"], False: ["--no-header"], None: []}[args.header]


def add_preparation_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", choices=MASKER_PRESETS, default="default", help="a named set of settings")
    parser.add_argument("--seed", type=number(int, 0, 2**31), default=1, help="random seed (default: 1)")
    group = parser.add_argument_group("preparing the corpus")
    for setting in fields(MaskerSettings):
        default = "from the corpus" if setting.default is None else setting.default
        group.add_argument(
            "--" + setting.name.replace("_", "-"),
            type=setting.metadata["type"],
            metavar="NAME" if setting.metadata["type"] is str else "N",
            help=f"{setting.metadata['help']} (default: {default})",
        )
    group.add_argument("--dictionary", type=Path, metavar="FILE", help="use this edited dictionary.tsv")
    group.add_argument(
        "--vocab-size", type=number(int, 1, 10**6), metavar="N", help="subwords (default: from the corpus)"
    )
    group.add_argument(
        "--ranker-dim",
        type=number(int, 8, 4096),
        metavar="N",
        help="the width of the ranker's language model (default: from the corpus)",
    )
    group.add_argument(
        "--ranker-epochs",
        type=number(int, 1),
        metavar="N",
        help="its passes over the corpus (default: from the corpus)",
    )


def preparation_settings(args: argparse.Namespace) -> "PreparationSettings":
    from ..data.preparation import PreparationSettings

    given = {s.name: value for s in fields(MaskerSettings) if (value := getattr(args, s.name)) is not None}
    return PreparationSettings(
        masker_settings(args.preset, given),
        args.vocab_size,
        args.dictionary,
        args.seed,
        args.ranker_dim,
        args.ranker_epochs,
    )


def given_preparation_flags(args: argparse.Namespace) -> list[str]:
    names = [
        *(setting.name for setting in fields(MaskerSettings)),
        "dictionary",
        "vocab_size",
        "ranker_dim",
        "ranker_epochs",
    ]
    flags = ["--" + name.replace("_", "-") for name in names if getattr(args, name) is not None]
    return flags + given_reading_flags(args)
