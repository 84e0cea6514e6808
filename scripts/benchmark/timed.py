"""Timing a loaded model, in a process of its own so that its memory is known. Prints one JSON object.

Usage: timed.py ctranslate2 FOLDER INPUT.json throughput|latency
       timed.py transformers FOLDER INPUT.json
       timed.py ours MODEL INPUT.json ENGINE DECODING
"""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

_REPEATS, _SINGLE_SENTENCES = 3, 100


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def milliseconds_each(work: Callable[[Any], object], items: Sequence[Any]) -> list[float]:
    chosen = items[:: len(items) // _SINGLE_SENTENCES]
    work(chosen[0])
    return [1000 * seconds(work, item) for item in chosen]


def time_ctranslate2(folder: str, rows: list[list[str]], what: str) -> dict[str, Any]:
    """It gets the better way to use the cores: one batch on each, or all on one batch."""
    import ctranslate2

    def attempt(batches: int, threads: int) -> dict[str, Any]:
        translator = ctranslate2.Translator(
            folder, compute_type="int8", inter_threads=batches, intra_threads=threads
        )

        def translate(batch: list[list[str]]) -> list[Any]:
            return translator.translate_batch(
                batch, beam_size=1, max_batch_size=1024, batch_type="tokens", max_decoding_length=50
            )

        if what == "latency":
            times = milliseconds_each(lambda row: translate([row]), rows)
            return {"milliseconds": times, "cost": sum(times)}
        outputs = [result.hypotheses[0] for result in translate(rows)]
        times = [seconds(translate, rows) for _ in range(_REPEATS)]
        return {"rates": [len(rows) / each for each in times], "outputs": outputs, "cost": sum(times)}

    cores = len(os.sched_getaffinity(0))
    return min(attempt(cores, 1), attempt(1, cores), key=lambda found: found["cost"])


def time_transformers(folder: str, cases: list[list[str]]) -> dict[str, Any]:
    from transformers_rival import load

    return {"milliseconds": milliseconds_each(load(folder), [case[:1] for case in cases])}


def time_ours(folder: str, cases: list[list[str]], engine: str, decoding: str) -> dict[str, Any]:
    from mask_transformer_plugin import StyleTransfer

    model = StyleTransfer.load(folder, engine=engine)

    def transfer(case: list[str]) -> None:
        text, source, target = case
        model.transfer([text], target, source_style=source, decoding=decoding)

    return {"milliseconds": milliseconds_each(transfer, cases)}


if __name__ == "__main__":
    system, model_folder, input_file, *rest = sys.argv[1:]
    measure = {"ours": time_ours, "ctranslate2": time_ctranslate2, "transformers": time_transformers}[system]
    print(json.dumps(measure(model_folder, json.loads(Path(input_file).read_text()), *rest)))
