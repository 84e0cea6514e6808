"""What a user would write in place of the editor: transformers in fp32, beam 4, in sorted batches of 32.

Usage: transformers_rival.py FOLDER <INPUT >OUTPUT
"""

import sys
from collections.abc import Callable

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

_BATCH, _BEAM = 32, 4


def load(folder: str) -> Callable[[list[str]], list[str]]:
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSeq2SeqLM.from_pretrained(folder)

    def rewrite(texts: list[str]) -> list[str]:
        batch = tokenizer(texts, padding=True, return_tensors="pt")
        longest = int(1.5 * batch["input_ids"].size(1)) + 10  # as for the editor
        written = model.generate(**batch, num_beams=_BEAM, max_new_tokens=longest, no_repeat_ngram_size=0)
        return tokenizer.batch_decode(written, skip_special_tokens=True)

    return rewrite


if __name__ == "__main__":
    rewrite, lines, outputs = load(sys.argv[1]), sys.stdin.read().splitlines(), {}
    by_length = sorted(range(len(lines)), key=lambda at: len(lines[at]))
    for first in range(0, len(lines), _BATCH):
        places = by_length[first : first + _BATCH]
        outputs.update(zip(places, rewrite([lines[at] for at in places]), strict=True))
    print("\n".join(outputs[at] for at in range(len(lines))))
