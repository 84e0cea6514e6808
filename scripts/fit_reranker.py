"""Fit the editor's estimate of acceptance to blind ratings of valid outputs.

  candidates MODEL CORPUS OUT   write a sample of CORPUS's valid split and an editor's best few rewrites of
                                it, as a corpus and as systems for `mask-transformer ratings write`
  fit PURPOSE MODEL=MARKS...    fit to the `--marks` tables of such studies, each with the model that wrote
                                it, and store the weights in the package

PURPOSE is `reranking`, or `mining` for the filter of a teacher's rewrites, whose MODEL is a masked one.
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
from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.files.storage import write_json, write_text
from mask_transformer_plugin.inference.model_folder import find_model, load_model
from mask_transformer_plugin.inference.pipeline import read_sentences
from mask_transformer_plugin.methods.editor import scorer
from mask_transformer_plugin.methods.editor.dataset import Example, Rewrite, collate
from mask_transformer_plugin.methods.editor.objective import rewriting_loss
from mask_transformer_plugin.nn.batching import map_by_length
from mask_transformer_plugin.search.candidates import Candidate
from mask_transformer_plugin.search.reranking import BIAS, QUESTIONS, corpus_features
from mask_transformer_plugin.text.form import as_prose
from mask_transformer_plugin.text.words import word_keys

FEATURES = {  # those that can bear on each question; the last few only the editor has
    "style": "style_log_odds residual_in_context residual_by_counts new_word_style words_lost "
    "encoder_log_odds worst_token edits_left log_probability",
    "meaning": "overlap content_lost content_added words_lost words_added similarity log_probability",
    "fluency": "fluency_change worst_word_change repetitions words_added residual_in_context similarity "
    "repeated_words edits_left log_probability",
}
RIDGE, FOLDS = 3.0, 5


def write_candidates(args):
    corpus, model = read_corpus([args.corpus]), StyleTransfer.load(args.model)
    for source, target in (corpus.styles, corpus.styles[::-1]):
        if args.to not in (None, target):
            continue
        distinct = list(dict.fromkeys(corpus.splits["valid"][source]))
        texts = random.Random(args.seed).sample(distinct, args.sentences)
        write_text(args.out / "corpus" / f"valid.{source}.txt", "\n".join(texts) + "\n")
        results = model.transfer(texts, target, source_style=source, nbest=args.nbest)
        for rank in range(args.nbest):
            lines = [([best, *best.alternatives][rank:] or [best])[0].text for best in results]
            write_text(args.out / f"rank-{rank + 1}" / f"valid.{source}.txt", "\n".join(lines) + "\n")


@torch.inference_mode()
def log_probabilities(network, rewrites):
    """Of each target, as the editor's search would have scored it."""
    batch = collate([Example(each, None) for each in rewrites], network.tokens, len(network.config.styles))
    states = network.read(batch["tokens"], batch["present"]).states
    logits, _ = network(batch["previous"], states, batch["present"], batch["target_styles"])
    rows = zip(logits[:, -batch["target"].size(1) :], batch["target"], strict=True)
    return [-float(rewriting_loss(own[None], target[None], 0 * target[None])) for own, target in rows]


def with_scores(network, cases):
    def ids(text):
        return network.tokens.encode(as_prose(text))

    rewrites = [
        Rewrite(ids(request.text), ids(each.text), request.source, request.target) for request, each in cases
    ]
    lengths = [len(each.target) for each in rewrites]
    scores = map_by_length(partial(log_probabilities, network), rewrites, 512, lengths=lengths)
    return [
        (request, each._replace(score=score)) for (request, each), score in zip(cases, scores, strict=True)
    ]


def rated_features(purpose, model, marks):
    """A row for each distinct rewrite: its source, its features and its three answers."""
    rewriter = load_model(find_model(model)).rewriter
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
    found = (
        rewriter.reranker.features(with_scores(rewriter.network, cases))
        if purpose == "reranking"
        else corpus_features(cases, analyser.scorers)
    )
    return [
        (row["source"], own, [int(row[q]) for q in QUESTIONS]) for row, own in zip(rows, found, strict=True)
    ]


def design(rows, names):
    return np.array([[1.0, *(features[name] for name in names)] for _, features, _ in rows])


def fit_weights(rows):
    """Ridge logistic regression by Newton's method, for each question."""
    weights = {}
    for at, question in enumerate(QUESTIONS):
        names = [name for name in FEATURES[question].split() if name in rows[0][1]]
        inputs, labels = design(rows, names), np.array([answers[at] for _, _, answers in rows])
        own, penalty = np.zeros(1 + len(names)), np.diag([0.0] + [RIDGE] * len(names))
        for _ in range(25):
            chances = 1 / (1 + np.exp(-inputs @ own))
            curvature = (inputs.T * chances * (1 - chances)) @ inputs + penalty
            own += np.linalg.solve(curvature, inputs.T @ (labels - chances) - penalty @ own)
        weights[question] = dict(zip([BIAS, *names], own.round(3).tolist(), strict=True))
    return weights


def cross_validate(rows):
    """With the sources of each fold left out: the AUC, and the acceptance of each source's top rewrite."""
    folds = {source: at % FOLDS for at, source in enumerate(dict.fromkeys(row[0] for row in rows))}
    weights = [fit_weights([row for row in rows if folds[row[0]] != fold]) for fold in range(FOLDS)]
    scores = np.array(
        [scorer.log_acceptance(features, weights[folds[source]]) for source, features, _ in rows]
    )
    accepted = np.array([all(answers) for _, _, answers in rows])
    auc = (scores[accepted, None] > scores[None, ~accepted]).mean()
    top = {rows[at][0]: accepted[at] for at in scores.argsort()}
    possible = len({row[0] for row, good in zip(rows, accepted, strict=True) if good}) / len(top)
    print(f"{len(rows)} rewrites of {len(top)} sources, {accepted.mean():.1%} accepted; AUC {auc:.3f}")
    print(f"accepted: the top rewrite {np.mean(list(top.values())):.1%}, some rewrite {possible:.1%}")


def fit(args):
    rows = [row for study in args.studies for row in rated_features(args.purpose, *study.split("=", 1))]
    cross_validate(rows)
    path = Path(scorer.__file__).with_name(scorer.WEIGHTS_FILE)
    write_json(path, json.loads(path.read_text(encoding="utf-8")) | {args.purpose: fit_weights(rows)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(required=True)
    step = steps.add_parser("candidates")
    step.set_defaults(run=write_candidates)
    step.add_argument("model")
    step.add_argument("corpus", help="of two styles")
    step.add_argument("out", type=Path)
    step.add_argument("--to", help="this direction alone")
    step.add_argument("--sentences", type=int, default=75, help="of each style")
    step.add_argument("--nbest", type=int, default=5)
    step.add_argument("--seed", type=int, default=1)
    step = steps.add_parser("fit")
    step.set_defaults(run=fit)
    step.add_argument("purpose", choices=["mining", "reranking"])
    step.add_argument("studies", nargs="+", metavar="MODEL=MARKS")
    arguments = parser.parse_args()
    arguments.run(arguments)
