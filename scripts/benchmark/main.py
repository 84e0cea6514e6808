"""Measures each part, keeps the results in OUT/results.json, and prints the tables. See ../benchmark.sh."""

import argparse
import json
import sys
from pathlib import Path

from decoding_speed import measure_decoding
from editor_speed import measure_editor, measure_editor_memory
from measuring import Row, run_command
from paper_models import half_epoch, train, write_stock_data
from scale import measure_scale, measure_stream
from speed_tables import markdown, speed_tables
from training_speed import measure_recipe, measure_training

from mask_transformer_plugin.files.storage import write_json


def make_models(corpus: Path, out: Path) -> dict[str, Row]:
    """Not timed. What an earlier run finished is kept."""
    if not (out / "prepared").exists():
        run_command("mask-transformer", "prepare", corpus, "--out", out / "prepared", "--vocab-size", 8000)
    write_stock_data(out)
    train("stock", out, half_epoch(out))
    return {}


PARTS = {
    "editor": measure_editor,
    "editor-memory": measure_editor_memory,
    "models": make_models,
    "training": measure_training,
    "recipe": measure_recipe,
    "decoding": measure_decoding,
    "scale": measure_scale,
    "stream": measure_stream,
}
_NEEDS = {"training": ["models"], "decoding": ["models"], "scale": ["recipe"], "stream": ["recipe"]}


def main() -> None:
    parser = argparse.ArgumentParser("benchmark.sh")
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="Yelp, with the styles neg and pos")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}; the parts are {', '.join(PARTS)}")
    path = args.out / "results.json"
    if not path.exists():
        if args.out.exists() and any(args.out.iterdir()):
            parser.error(f"{args.out} holds something else; choose a new or empty folder")
        write_json(path, {})
    results = json.loads(path.read_text())
    needed = {need for part in args.parts for need in _NEEDS.get(part, [])} if args.parts else set(PARTS)
    for part, measure in PARTS.items():
        if part in args.parts or (part in needed and part not in results):
            print(f"benchmark: {part}", file=sys.stderr)
            results[part] = measure(args.corpus, args.out)
            write_json(path, results)
    print("\n\n".join(markdown(table) for _, table in speed_tables(results)))


if __name__ == "__main__":
    main()
