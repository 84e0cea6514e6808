"""Copy a masked model's folder, and give the copy a table of the edits that an editor and some pairs make.

The editor rewrites sentences of CORPUS's train split, and the better of its rewrites count as pairs.
"""

import argparse
import json
import random
import shutil
from collections import defaultdict
from itertools import permutations
from pathlib import Path

from tqdm import tqdm

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.corpus.pairs import read_pairs
from mask_transformer_plugin.data.preprocessor import SUBSTITUTIONS_FILE, load_analyser
from mask_transformer_plugin.files.storage import write_json
from mask_transformer_plugin.inference.model_folder import find_model
from mask_transformer_plugin.methods.exported import MODEL_FORMAT
from mask_transformer_plugin.scoring.substitutions import SubstitutionTable, save_substitutions
from mask_transformer_plugin.text.words import word_keys

LEAST_QUALITY = 0.5
CHUNK = 500  # sentences; each chunk's rewrites are saved


def editor_pairs(args, styles):
    editor, train = StyleTransfer.load(args.editor), read_corpus([args.corpus]).splits["train"]
    texts = {
        style: random.Random(1).sample(own := list(dict.fromkeys(train[style])), len(own)) for style in styles
    }
    for start in tqdm(range(0, args.sentences, CHUNK)):
        for source, target in permutations(styles, 2):
            if not (path := args.work / f"{source}-{target}-{start}.json").exists():
                chunk = texts[source][start : start + CHUNK]
                results = editor.transfer(chunk, target, source_style=source, decoding="plain")
                write_json(path, [(each.source, each.text, each.quality) for each in results])
            for old, new, quality in json.loads(path.read_text(encoding="utf-8")):
                if quality >= LEAST_QUALITY:
                    yield {source: old, target: new}


def main(args):
    folder = find_model(args.model)
    settings = MODEL_FORMAT.read(folder)
    analyser, by_direction = load_analyser(folder, settings), defaultdict(list)
    pairs = [pair for path in args.pairs for pair in read_pairs(path)]
    for pair in [*pairs, *(editor_pairs(args, analyser.styles) if args.editor else ())]:
        keys = {
            analyser.style_index(style): tuple(word_keys(analyser.form.words(text)))
            for style, text in pair.items()
        }
        for source, target in permutations(keys, 2):
            by_direction[source, target].append((keys[source], keys[target]))
    tables = {styles: SubstitutionTable.learn(own) for styles, own in sorted(by_direction.items())}
    with MODEL_FORMAT.create(args.out, overwrite=args.overwrite) as (staging, manifest):
        for name in settings["files"]:
            shutil.copyfile(folder / name, staging / name)
        save_substitutions(tables, staging / SUBSTITUTIONS_FILE)
        manifest |= {
            name: value for name, value in settings.items() if name not in ("format_version", "files")
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("out", type=Path)
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument(
        "--pairs", type=Path, action="append", default=[], help="a table of pairs; may be repeated"
    )
    parser.add_argument("--editor", help="the teacher; it needs --corpus and --work")
    parser.add_argument("--corpus")
    parser.add_argument(
        "--work", type=Path, help="a folder for the teacher's rewrites, so that a run can go on"
    )
    parser.add_argument("--sentences", type=int, default=5000, help="of each style")
    arguments = parser.parse_args()
    if arguments.editor and not (arguments.corpus and arguments.work):
        parser.error("--editor needs --corpus and --work")
    main(arguments)
