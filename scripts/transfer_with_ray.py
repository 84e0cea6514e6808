"""Rewrites a column of a Parquet data set on a Ray cluster, with the outputs that one process would give.

It needs the `ray` extra. Ray finds a running cluster, such as that in RAY_ADDRESS, or starts a local one.
"""

import argparse
import os
import sys
from typing import Any

import pyarrow as pa
import ray.data

import mask_transformer_plugin as mask_transformer


class Transfer:
    """Ray makes one in each worker, so that each loads the model once."""

    def __init__(self, model: str, column: str, new_column: str, options: dict[str, Any]) -> None:
        self._model = mask_transformer.StyleTransfer.load(model)
        self._column, self._new_column, self._options = column, new_column, options

    def __call__(self, batch: pa.Table) -> pa.Table:
        cells = batch[self._column].to_pylist()
        results = iter(self._model.transfer([cell for cell in cells if cell is not None], **self._options))
        texts = [None if cell is None else next(results).text for cell in cells]
        return batch.append_column(self._new_column, pa.array(texts, pa.string()))


def transfer(args: argparse.Namespace) -> None:
    model = os.path.abspath(args.model) if os.path.isfile(f"{args.model}/model.json") else args.model
    options = {"to": args.to, "source_style": args.source_style, "strength": args.strength}
    # A bad model or style fails here, and not in every worker.
    mask_transformer.StyleTransfer.load(model, device="cpu").transfer([], **options)

    ray.data.DataContext.get_current().execution_options.preserve_order = True
    rows, new_column = ray.data.read_parquet(args.input), f"{args.text_column}_{args.to}"
    if args.text_column not in (columns := rows.columns()):
        sys.exit(f"error: {args.input} has no column {args.text_column!r}, only {', '.join(columns)}")
    if new_column in columns:
        sys.exit(f"error: {args.input} has a column {new_column!r} already")
    rows.map_batches(
        Transfer,
        fn_constructor_args=(model, args.text_column, new_column, options),
        batch_format="pyarrow",
        batch_size=args.batch_size,
        compute=ray.data.ActorPoolStrategy(size=args.workers),
        num_cpus=1,
        num_gpus=args.gpus,
    ).write_parquet(args.out, mode=ray.data.SaveMode.ERROR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", help="a Parquet file or folder that every node can read")
    add("out", help="a new folder that every node can write to")
    add("--model", required=True, help="as for `mask-transformer transfer`; every node loads it")
    add("--to", required=True, metavar="STYLE")
    add("--from", dest="source_style", metavar="STYLE", help="default: predicted for each sentence")
    add("--strength", type=float, default=0.5, help="from 0 to 1 (default: 0.5)")
    add("--text-column", default="text", metavar="NAME", help="default: text")
    add("--workers", type=int, metavar="N", help="fewer than the cluster's cores (default: Ray decides)")
    add("--gpus", type=float, default=0, metavar="N", help="for each worker (default: 0)")
    add("--batch-size", type=int, default=256, metavar="N", help="rows for a worker at a time (default: 256)")
    try:
        transfer(parser.parse_args())
    except (ValueError, FileNotFoundError) as error:  # ours for bad input, and Ray's for a bad path
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
