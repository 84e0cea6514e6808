"""Score any system's outputs for style, content and fluency."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from .evaluation_options import (
    add_benchmark_options,
    add_format_options,
    add_outputs_argument,
    load_benchmark,
)
from .options import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_outputs_argument(parser)
    add_benchmark_options(parser)
    add_format_options(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="plot ACC against BLEU (.png, .svg or .pdf)"
    )
    parser.add_argument(
        "--plot-bleu",
        choices=("ref_bleu", "self_bleu", "corpus_bleu"),
        help="the BLEU to plot (default: ref_bleu where there are references, else self_bleu)",
    )
    parser.add_argument("--plot-curve", metavar="PREFIX", help="join the systems whose names begin so")
    parser.add_argument(
        "--save-outputs", type=Path, metavar="FOLDER", help="also write one system's outputs as a folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="let --save-outputs replace earlier ones")
    parser.add_argument("--against", metavar="SYSTEM", help="test the others against it (default: the first)")
    parser.add_argument(
        "--group",
        type=_group,
        action="append",
        default=[],
        metavar="NAME=PATTERN",
        help="add the mean and range of the systems whose names match, as in 'mine=seed-*' (repeatable)",
    )
    parser.add_argument(
        "--resamples",
        type=number(int, 0, 100_000),
        default=1000,
        metavar="N",
        help="for intervals and tests; 0 leaves them out (default: 1000)",
    )
    parser.add_argument(
        "--no-joint", action="store_true", help="skip joint, whose pretrained judges take most of the time"
    )
    parser.add_argument("--classifier", metavar="NAME", help="a Hugging Face model for a second accuracy")
    parser.add_argument(
        "--label",
        type=_label,
        action="append",
        default=[],
        metavar="LABEL=STYLE",
        help="what a label of that model means, where the names differ (repeatable)",
    )
    parser.add_argument(
        "--tokenizer",
        choices=("nltk", "words"),
        help="default: nltk, as in the paper, or words for a script without spaces",
    )
    parser.add_argument(
        "--seed",
        type=number(int, 0, 2**31 - 1),
        default=1,
        help="of the judges and the resamples (default: 1)",
    )


def run(args: argparse.Namespace, show: Callable[[str], None] = print) -> None:
    from ..evaluation import formatting, plot
    from ..evaluation.groups import match_groups
    from ..evaluation.outputs import check_writable, name_systems, read_systems, write_outputs
    from ..evaluation.pretrained_classifier import PretrainedClassifier
    from ..evaluation.scoring import evaluate

    for option, needed in (
        ("label", "classifier"),
        ("plot_bleu", "plot"),
        ("plot_curve", "plot"),
        ("against", "resamples"),
    ):
        if getattr(args, option) and not getattr(args, needed):
            raise InputError(f"--{option.replace('_', '-')} has no effect without --{needed}")
    if args.plot:
        plot.check_can_plot(args.plot)
    benchmark = load_benchmark(args)
    names = list(name_systems(args.outputs))
    groups = match_groups(args.group, names)
    if args.against and args.against not in names:
        raise InputError(f"--against {args.against}: no such system; the systems are {', '.join(names)}")
    if args.plot_curve and not any(name.startswith(args.plot_curve) for name in names):
        raise InputError(f"--plot-curve {args.plot_curve}: no system's name begins so: {', '.join(names)}")
    if args.save_outputs:
        if len(names) > 1:
            raise InputError(f"--save-outputs takes one system; got {', '.join(names)}")
        check_writable(args.save_outputs, benchmark, overwrite=args.overwrite)
    styles = benchmark.corpus.styles
    external = PretrainedClassifier(args.classifier, styles, dict(args.label)) if args.classifier else None
    systems = read_systems(args.outputs, benchmark)  # after every check, since it may run models
    if args.save_outputs:
        write_outputs(args.save_outputs, benchmark, systems[0].outputs)
    evaluation = evaluate(
        benchmark,
        systems,
        tokenizer=args.tokenizer,
        seed=args.seed,
        resamples=args.resamples,
        external=external,
        joint=not args.no_joint,
        against=names.index(args.against) if args.against else 0,
    )
    show(
        formatting.as_json_lines(evaluation, groups)
        if args.json
        else formatting.as_tables(evaluation, layout=args.layout, groups=groups)
    )
    if args.plot:
        plot.write_plot(evaluation, args.plot, args.plot_bleu, args.plot_curve)


def _group(text: str) -> tuple[str, str]:
    name, _, pattern = text.partition("=")
    if not name or not pattern:
        raise argparse.ArgumentTypeError(f"must be NAME=PATTERN; got {text!r}")
    return name, pattern


def _label(text: str) -> tuple[str, str]:
    label, _, style = text.rpartition("=")
    if not label or not style:
        raise argparse.ArgumentTypeError(f"must be LABEL=STYLE; got {text!r}")
    return label, style
