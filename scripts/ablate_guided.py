"""Guided decoding of a corpus's valid split, with each term of its score left out in turn.

Usage: .venv/bin/python scripts/ablate_guided.py MODEL CORPUS OUT, for a corpus of two styles.
Then score the folders in OUT with `mask-transformer evaluate --split valid`.
"""

import sys
from dataclasses import replace
from pathlib import Path

from mask_transformer_plugin.decoding.filling import Filling

from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.files.storage import write_text
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.search.constraints import Controls
from mask_transformer_plugin.search.guided import GuidedSearch
from mask_transformer_plugin.search.objective import Weights
from mask_transformer_plugin.search.options import GUIDED

BEAM = 10  # as in the yelp-best recipe
LEFT_OUT = {
    "all-terms": [],
    "no-leftover": ["leftover_in_context", "leftover_words"],
    "no-variety": ["variety"],
    "no-overlap": ["overlap"],
    "no-subject": ["subject"],
    "no-likeness": ["likeness"],
}


def main(model: Path, corpus: Path, out: Path) -> None:
    loaded = load_model(model)
    preprocessor = loaded.preprocessor
    controls = Controls(preprocessor, GUIDED, beam=BEAM)
    filling, known = Filling(loaded.generator, preprocessor, controls), {}

    def fill_once(cases):  # the runs share most of their masks
        names = [(request.keys, request.target, plan) for request, plan in cases]
        new = {name: case for name, case in zip(names, cases, strict=True) if name not in known}
        known.update(zip(new, filling(list(new.values())), strict=True))
        return [known[name] for name in names]

    for index, style in enumerate(preprocessor.styles):
        lines = read_lines(corpus / f"valid.{style}.txt")
        words = list(map(preprocessor.form.words, lines))
        cases = zip(map(controls.find, lines), words, preprocessor.mask(words, index), strict=True)
        requests = [controls.request(*case, preprocessor.other_style(index)) for case in cases]
        for name, terms in LEFT_OUT.items():
            weights = replace(Weights(), **dict.fromkeys(terms, 0.0))
            found = GuidedSearch(fill_once, preprocessor.ranker, controls.strength, BEAM, weights)(requests)
            texts = [
                preprocessor.subwords.decode(each[0].tokens) if each else line
                for each, line in zip(found, lines, strict=True)
            ]
            write_text(out / name / f"valid.{style}.txt", "\n".join(texts) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
