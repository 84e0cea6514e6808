"""Reading what fairseq-generate prints."""

import logging
import re
from collections.abc import Iterable

from ..corpus.directions import Direction
from ..errors import InputError
from ..text.words import join_words, split_words
from .benchmark import Benchmark, direction_name, list_numbers
from .tokens import composed

logger = logging.getLogger(__name__)

# A progress bar, which ends in "]", is left in front of the line when standard error is mixed in.
_RESULT = re.compile(r"(?:^|\])([TDP])-(\d+)\t(.*)")


def read_fairseq_log(lines: Iterable[str], name: str, benchmark: Benchmark) -> dict[Direction, list[str]]:
    """The best output for each sentence, for the directions that appear at all."""
    sources = [line for direction in benchmark.all_directions for line in benchmark.sources(direction)]
    outputs: dict[int, str] = {}
    checked: dict[int, int] = {}  # id -> number of its T- line
    finished: set[int] = set()
    advice = (
        f"was it generated from the {benchmark.split} split of {benchmark.spec}? (see --split and --data)"
    )
    if benchmark.drawn:
        advice += " The prepared folder, as --data, has the very sentences that fairseq-generate read"
    for number, line in enumerate(lines, start=1):
        if not (match := _RESULT.search(line)):
            continue
        kind, index, text = match[1], int(match[2]), match[3]
        where = f"{name}, line {number}"
        if index >= len(sources):
            raise InputError(f"{where}: id {index}, but the ids end at {len(sources) - 1}; {advice}")
        if kind == "T":
            if not _is_stored_form(text, sources[index]):
                raise InputError(f"{where}: the source is {text!r}, not {sources[index]!r}; {advice}")
            if checked.setdefault(index, number) != number:
                raise InputError(
                    f"{where}: id {index} was already on line {checked[index]}; give each run its own file"
                )
        elif kind == "D":
            outputs.setdefault(index, text.partition("\t")[2].strip())  # with --nbest, the best comes first
        else:
            finished.add(index)

    if not outputs:
        raise InputError(
            f"{name} has no D- lines, so it is not fairseq-generate's output; plain outputs go in a folder, "
            f"as {benchmark.output_names(benchmark.directions[0])[0]}"
        )
    if finished and (cut := sorted(outputs.keys() - finished)):
        raise InputError(f"{name} is cut off: id {list_numbers(cut)} has a D- line but no P- line")
    if unchecked := len(outputs.keys() - checked.keys()):
        logger.warning("%s: %d outputs have no T- line to check against the corpus", name, unchecked)
    return _by_direction(outputs, name, benchmark)


def _is_stored_form(printed: str, source: str) -> bool:
    """A prepared folder holds a sentence without its markup."""
    words = composed(printed).split()
    return words == composed(source).split() or words == composed(join_words(split_words(source))).split()


def _by_direction(outputs: dict[int, str], name: str, benchmark: Benchmark) -> dict[Direction, list[str]]:
    found = {}
    for direction in benchmark.directions:
        missing = [index for index in direction.ids if index not in outputs]
        if len(missing) == len(direction.ids):
            continue
        if missing:
            raise InputError(
                f"{name} lacks {len(missing)} of the {len(direction.ids)} outputs for "
                f"{direction_name(direction)} (id {list_numbers(missing)}); "
                "was the run cut off, or is a shard missing?"
            )
        found[direction] = [outputs[index] for index in direction.ids]
    return found
