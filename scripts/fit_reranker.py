"""Fit the estimate of acceptance, which is `quality`, to blind ratings of valid outputs.

  candidates MODEL CORPUS OUT   write a sample of CORPUS's valid split and a model's best few rewrites of
                                it, as a corpus and as systems for `mask-transformer ratings write`
  fit MODEL=MARKS...            fit to the `--marks` tables of such studies, each with the model that wrote
                                it, and store the weights in the package

Editors, masked models and masked models with a table of substitutions each have their own weights.
"""

import argparse
import csv
import json
import random
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.evaluation.joint.regression import fit_logistic
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.files.storage import write_json, write_text
from mask_transformer_plugin.inference.model_folder import find_model, load_model
from mask_transformer_plugin.inference.pipeline import read_sentences
from mask_transformer_plugin.nn.batching import attention_mask, map_by_length, pad_tokens
from mask_transformer_plugin.search import reranking
from mask_transformer_plugin.search.candidates import Candidate
from mask_transformer_plugin.search.reranking import BIAS, QUESTIONS, log_acceptance
from mask_transformer_plugin.text.form import as_prose
from mask_transformer_plugin.text.words import word_keys

_MASKED = {  # those that can bear on each question
    "style": "style_log_odds residual_in_context residual_by_counts new_word_style words_lost edits length",
    "meaning": "overlap content_lost content_added words_lost words_added similarity edits length",
    "fluency": "fluency_change worst_word_change repetitions repeated_words words_added residual_in_context "
    "similarity edits length",
}
_TABLE = "edit_log_probability worst_edit needless best_lost worst_token edits_left"
_EDITOR = (
    "encoder_log_odds worst_token edits_left log_probability source_log_odds source_worst_token edits_wanted "
    "edits_skipped edits_needless shrinkage state_distance "
    "words_lost words_added edits length overlap repetitions repeated_words"
)
FEATURES = {
    "masked": _MASKED,
    "taught": {question: f"{names} {_TABLE}" for question, names in _MASKED.items()},
    "editor": dict.fromkeys(QUESTIONS, _EDITOR),
}
PENALTIES, FOLDS = {"masked": 3.0, "taught": 3.0, "editor": 10.0}, 5


def write_candidates(args):
    model = StyleTransfer.load(args.model)
    for source, target in (model.styles, model.styles[::-1]):
        if args.to not in (None, target):
            continue
        distinct = list(dict.fromkeys(read_lines(args.corpus / f"valid.{source}.txt")))
        texts = random.Random(args.seed).sample(distinct, args.sentences)
        write_text(args.out / "corpus" / f"valid.{source}.txt", "\n".join(texts) + "\n")
        results = model.transfer(texts, target, source_style=source, nbest=args.nbest)
        for rank in range(args.nbest):
            lines = [([best, *best.alternatives][rank:] or [best])[0].text for best in results]
            write_text(args.out / f"rank-{rank + 1}" / f"valid.{source}.txt", "\n".join(lines) + "\n")


@torch.inference_mode()
def log_probabilities(network, rewrites):
    """Of each (source, output, target style), as the editor's search scores it without a shortlist."""
    tokens, rows = network.tokens, torch.arange(len(rewrites))
    sources, outputs = (
        [tokens.framed(each[0]) for each in rewrites],
        [[*each[1], tokens.end] for each in rewrites],
    )
    states = network.read(pad_tokens(sources, tokens.padding), present := attention_mask(sources)).states
    step = network.decoding(states, present, torch.tensor([each[2] for each in rewrites]))
    previous, chances = torch.tensor([tokens.decoder_opening] * len(rows)), []
    for written in pad_tokens(outputs, tokens.padding).unbind(dim=1):
        chances.append(step(previous, rows, rows).of_paths(rows).log_softmax(dim=1)[rows, written])
        previous = written.unsqueeze(1)
    return (torch.stack(chances, dim=1) * attention_mask(outputs)).sum(dim=1).tolist()


def with_scores(network, cases):
    def ids(text):
        return network.tokens.encode(as_prose(text))

    rewrites = [(ids(request.text), ids(each.text), request.target) for request, each in cases]
    lengths = [len(each[1]) for each in rewrites]
    scores = map_by_length(partial(log_probabilities, network), rewrites, 512, lengths=lengths)
    return [
        (request, each._replace(score=score)) for (request, each), score in zip(cases, scores, strict=True)
    ]


def rated_features(model, marks):
    """The kind of weights, and a row for each distinct rewrite: its source, features and three answers."""
    rewriter = load_model(find_model(model), engine="auto").rewriter
    analyser, cases = rewriter.analyser, []
    with open(marks, encoding="utf-8", newline="") as file:
        rows = list({(row["source"], row["output"]): row for row in csv.DictReader(file)}.values())
    if any(row["split"] != "valid" for row in rows):
        raise SystemExit(f"{marks} rates another split than valid")
    for row in rows:
        source, target = (analyser.style_index(row[name]) for name in ("source_style", "target_style"))
        ((request,),) = read_sentences(analyser, [row["source"]], source, longest=None, scored=False)
        request, text = request._replace(target=target), row["output"]
        cases.append((request, Candidate(text, tuple(word_keys(analyser.form.words(text))))))
    estimator = rewriter.estimator
    found = estimator.features(with_scores(rewriter.network, cases) if estimator.kind == "editor" else cases)
    return estimator.kind, [
        (row["source"], own, [int(row[q]) for q in QUESTIONS]) for row, own in zip(rows, found, strict=True)
    ]


def fit_weights(kind, rows):
    """A logistic regression for each question."""
    weights = {}
    for at, question in enumerate(QUESTIONS):
        names = FEATURES[kind][question].split()
        inputs = np.array([[features[name] for name in names] for _, features, _ in rows])
        slopes, biases = fit_logistic(inputs, np.array([row[2][at] for row in rows]), penalty=PENALTIES[kind])
        own = np.diff(np.vstack([biases, slopes]), axis=1)[:, 0]  # of a yes against a no
        weights[question] = dict(zip([BIAS, *names], own.round(3).tolist(), strict=True))
    return weights


def cross_validate(kind, rows):
    """With the sources of each fold left out: the AUC, and the acceptance of each source's top rewrite."""
    folds = {source: at % FOLDS for at, source in enumerate(dict.fromkeys(row[0] for row in rows))}
    weights = [fit_weights(kind, [row for row in rows if folds[row[0]] != fold]) for fold in range(FOLDS)]
    scores = np.array([log_acceptance(features, weights[folds[source]]) for source, features, _ in rows])
    accepted = np.array([all(answers) for _, _, answers in rows])
    auc = (scores[accepted, None] > scores[None, ~accepted]).mean()
    top = {rows[at][0]: accepted[at] for at in scores.argsort()}
    possible = len({row[0] for row, good in zip(rows, accepted, strict=True) if good}) / len(top)
    print(f"{len(rows)} rewrites of {len(top)} sources, {accepted.mean():.1%} accepted; AUC {auc:.3f}")
    print(f"accepted: the top rewrite {np.mean(list(top.values())):.1%}, some rewrite {possible:.1%}")


def fit(args):
    by_kind = {}
    for study in args.studies:
        kind, rows = rated_features(*study.split("=", 1))
        by_kind.setdefault(kind, []).extend(rows)
    path = Path(reranking.__file__).with_name(reranking.WEIGHTS_FILE)
    for kind, rows in by_kind.items():
        cross_validate(kind, rows)
        write_json(path, json.loads(path.read_text(encoding="utf-8")) | {kind: fit_weights(kind, rows)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(required=True)
    step = steps.add_parser("candidates")
    step.set_defaults(run=write_candidates)
    step.add_argument("model")
    step.add_argument("corpus", type=Path, help="a folder of two styles")
    step.add_argument("out", type=Path)
    step.add_argument("--to", help="this direction alone")
    step.add_argument("--sentences", type=int, default=75, help="of each style")
    step.add_argument("--nbest", type=int, default=5)
    step.add_argument("--seed", type=int, default=1)
    step = steps.add_parser("fit")
    step.set_defaults(run=fit)
    step.add_argument("studies", nargs="+", metavar="MODEL=MARKS")
    arguments = parser.parse_args()
    arguments.run(arguments)
