"""Check a model reader against people's ratings from 1 to 5, such as those of Li et al. (2018).

    python scripts/check_reader.py write TABLE --out STUDY --rewrites 400
    python scripts/check_reader.py compare TABLE --key STUDY ANSWERS

TABLE is tab-separated, without quoting, and has one rating a row. Its columns are item (the same for all
rows of a source), source, output, target_style, system (several are joined by |), attribute, content and
grammar.
"""

import argparse
import random
import re
import sys
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from mask_transformer_plugin.cli.options import number
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.evaluation.ratings.acceptance_results import MEASURES
from mask_transformer_plugin.evaluation.ratings.acceptance_sheets import write_acceptance_study
from mask_transformer_plugin.evaluation.ratings.acceptance_study import AcceptanceStudy, Transfer, blind_study
from mask_transformer_plugin.evaluation.ratings.agreement import cohen_kappa, exact_agreement
from mask_transformer_plugin.evaluation.ratings.answers import Answer, Answers, read_all_answers
from mask_transformer_plugin.evaluation.ratings.rated_outputs import rated_outputs
from mask_transformer_plugin.evaluation.ratings.study import ACCEPTANCE_VERSION, SHEETS, read_key
from mask_transformer_plugin.evaluation.tables import Cell, Figure, Table, format_tables
from mask_transformer_plugin.files.input_file import read_lines

SCALES = ("attribute", "content", "grammar")  # in the order of the three questions
COLUMNS = ("item", "source", "output", "target_style", "system", *SCALES)
LOWEST_YES = 4


class Rating(NamedTuple):
    systems: list[str]
    marks: Answer


class RatedSource(NamedTuple):
    transfer: Transfer  # its line is that of its first row in the table
    ratings: list[Rating]


def read_table(path: Path) -> list[RatedSource]:
    header, *rows = (line.split("\t") for line in read_lines(path) or [""])
    if missing := [column for column in COLUMNS if column not in header]:
        raise InputError(f"{path} lacks the column {', '.join(missing)}")
    sources: dict[str, RatedSource] = {}
    for line, cells in enumerate(rows, start=2):
        if cells == [""]:
            continue
        if len(cells) != len(header):
            raise InputError(f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}")
        row = dict(zip(header, cells, strict=True))
        if any(row[scale] not in set("12345") for scale in SCALES):
            raise InputError(f"{path}, line {line}: {', '.join(SCALES)} must be whole numbers from 1 to 5")
        first = RatedSource(Transfer("", row["target_style"], line, row["source"], {}), [])
        transfer, ratings = sources.setdefault(row["item"], first)
        systems = row["system"].split("|")
        for system in systems:
            # Li et al. join the systems whose outputs differ only in punctuation. The first stands for all.
            kept = transfer.outputs.setdefault(system, row["output"])
            if re.sub(r"\W", "", kept) != re.sub(r"\W", "", row["output"]):
                raise InputError(f"{path}, line {line}: {system} has another output for {row['item']} above")
        ratings.append(Rating(systems, Answer(*(int(int(row[scale]) >= LOWEST_YES) for scale in SCALES))))
    return list(sources.values())


def write(args: argparse.Namespace) -> None:
    """Whole sources are drawn, so that the reader sees rewrites in groups, as in any other study."""
    sources = read_table(args.table)
    random.Random(args.seed).shuffle(sources)
    transfers, rewrites = [], 0
    for transfer, _ in sources:
        if rewrites < args.rewrites:
            transfers.append(transfer)
            rewrites += len(set(transfer.outputs.values()))
    study = blind_study(transfers, reader="model", split="rated", seed=args.seed)
    write_acceptance_study(study, args.out, readers=1)
    print(f"wrote {len(study.rewrite_ids)} rewrites of {len(transfers)} sources to {args.out / SHEETS}")


def compare(args: argparse.Namespace) -> None:
    study = read_key(args.key, {ACCEPTANCE_VERSION: AcceptanceStudy.from_key})
    sources = {source.transfer.line: source for source in read_table(args.table)}
    for group in study.groups:
        if group.transfer.line not in sources or sources[group.transfer.line].transfer != group.transfer:
            raise InputError(f"the study {args.key} was not written from {args.table}")
    tables = [
        table
        for reader, answers in read_all_answers(study, args.answers).items()
        for table in reader_tables(study, sources, reader, answers)
    ]
    print(format_tables(tables, layout="markdown", signature=study.signature))


def reader_tables(
    study: AcceptanceStudy, sources: dict[int, RatedSource], reader: str, answers: Answers
) -> list[Table]:
    own = {
        (row.system, row.line): Answer(row.style, row.meaning, row.fluency)
        for row in rated_outputs(study, {reader: answers})
    }
    pairs = [
        (rating.marks, own[rating.systems[0], group.transfer.line])
        for group in study.groups
        for rating in sources[group.transfer.line].ratings
    ]
    agreement: list[list[Cell]] = []
    for place, measure in enumerate(MEASURES):
        units = [[(*marks, marks.accepted)[place] for marks in pair] for pair in pairs]
        people, model = zip(*units, strict=True)
        kappa = cohen_kappa(people, model)
        shares = (100 * fmean(people), 100 * fmean(model), exact_agreement(units) or 0)
        agreement.append([measure, *map(Figure, shares), None if kappa is None else Figure(kappa, 2)])
    acceptance: list[list[Cell]] = []
    for system in sorted(study.systems):
        lines = [line for name, line in own if name == system]
        by_people = fmean(
            fmean(rating.marks.accepted for rating in sources[line].ratings if system in rating.systems)
            for line in lines
        )
        by_reader = fmean(own[system, line].accepted for line in lines)
        acceptance.append([system, Figure(100 * by_people), Figure(100 * by_reader), len(lines)])
    return [
        Table(
            f"{reader} ({study.label}) against {len(pairs)} ratings by people (yes is {LOWEST_YES} or more)",
            ["question", "% yes, people", "% yes, reader", "% equal", "Cohen's kappa"],
            agreement,
        ),
        Table(
            f"Acceptance in %, by people and by {reader} ({study.label})",
            ["system", "people", "reader", "outputs"],
            acceptance,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    steps = parser.add_subparsers(required=True, metavar="STEP")
    writing = steps.add_parser("write", help="turn a sample of the table into a blind study")
    comparing = steps.add_parser("compare", help="print the reader's agreement with the table")
    for step, function in ((writing, write), (comparing, compare)):
        step.set_defaults(step=function)
        step.add_argument("table", type=Path, metavar="TABLE", help="people's ratings")
    writing.add_argument("--out", type=Path, required=True, metavar="STUDY", help="a new folder")
    writing.add_argument("--rewrites", type=number(int, 1), default=400, help="about how many (default: 400)")
    writing.add_argument("--seed", type=number(int, 0), default=1, help="random seed (default: 1)")
    comparing.add_argument(
        "answers", type=Path, nargs="+", metavar="ANSWERS", help="one file for each reader"
    )
    comparing.add_argument("--key", type=Path, required=True, help="the study's key.json, or its folder")
    args = parser.parse_args()
    try:
        args.step(args)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
