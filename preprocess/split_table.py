"""Write a table as a corpus folder for `evaluate`, with the valid split that `train` holds out of it.

Usage: .venv/bin/python preprocess/split_table.py TABLE OUT
"""

import sys
from pathlib import Path

from mask_transformer_plugin import InputError
from mask_transformer_plugin.corpus.corpus import hold_out_valid, read_corpus
from mask_transformer_plugin.files.storage import write_text


def main(table: str, out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} holds something already; choose a new or empty folder")
    for split, groups in hold_out_valid(read_corpus([table]), seed=1).splits.items():
        for style, texts in groups.items():
            write_text(out / f"{split}.{style}.txt", "".join(" ".join(text.split()) + "\n" for text in texts))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
