"""Guided decoding of a corpus's valid split, with each term of its score left out in turn.

Usage: .venv/bin/python scripts/ablate_guided.py MODEL CORPUS OUT, for a corpus of two styles.
Then score the folders in OUT with `mask-transformer evaluate --split valid`.
"""

import sys
from dataclasses import replace
from pathlib import Path

from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.files.storage import write_text
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.inference.pipeline import Pipeline
from mask_transformer_plugin.search.constraints import Constraints
from mask_transformer_plugin.search.guided import GuidedSearch
from mask_transformer_plugin.search.objective import Weights
from mask_transformer_plugin.search.options import SearchOptions

OPTIONS = SearchOptions(beam=10)  # as in the yelp-best recipe
LEFT_OUT = {
    "all-terms": [],
    "no-residual-style": ["residual_in_context", "residual_by_counts"],
    "no-unigram": ["unigram"],
    "no-meaning": ["meaning"],
    "no-content": ["content"],
    "no-similarity": ["similarity"],
}


def main(model: Path, corpus: Path, out: Path) -> None:
    rewriter, known = load_model(model).rewriter, {}
    analyser = rewriter.analyser
    pipeline = Pipeline(rewriter, OPTIONS, Constraints(analyser))

    def fill_once(cases):  # the runs share most of their masks
        names = [(request.keys, request.target, masks) for request, masks in cases]
        new = {name: case for name, case in zip(names, cases, strict=True) if name not in known}
        known.update(zip(new, rewriter.fill(list(new.values()), OPTIONS), strict=True))
        return [known[name] for name in names]

    for index, style in enumerate(analyser.styles):
        lines = read_lines(corpus / f"valid.{style}.txt")
        requests = [request for _, (request,) in pipeline.requests(lines, index, target=None, longest=None)]
        for name, terms in LEFT_OUT.items():
            weights = replace(Weights(), **dict.fromkeys(terms, 0.0))
            found = GuidedSearch(fill_once, analyser.scorers, OPTIONS, weights)(requests)
            texts = [each[0].text if each else line for each, line in zip(found, lines, strict=True)]
            write_text(out / name / f"valid.{style}.txt", "\n".join(texts) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
