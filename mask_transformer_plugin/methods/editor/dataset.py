"""The editor's examples: each pair in each direction, with an extra text for the encoder's heads."""

import logging
import random
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ...corpus.pairs import OneWayPair, Pair, read_pairs
from ...data.datasets import Batch, SizedDataset, shuffled_by_length
from ...data.prepared import PreparedFolder
from ...errors import InputError
from ...nn.batching import attention_mask, pad_tokens
from ...text.form import as_prose
from ...text.words import word_keys
from .backbone import Tokens

logger = logging.getLogger(__name__)

IGNORED = -1  # a label that takes no part in the loss
_LONGEST = 256  # tokens of a text in a pair
_IDENTITY_SHARE = 0.04  # of the examples rewrite a text in its own style, so that the target style matters
_UNFINISHED_SHARE = 0.1  # of those with several edits start with some of them made already
_HALF_EDITED_SHARE = 0.6  # of the extra texts are half-edited, where the pair allows it
_FINISHED_SHARE = 0.25  # of the others are the pair's target; the rest come from the corpus
_EXTRA_SHARE = 0.7  # of the examples have an extra text
_BACKWARDS_SHARE = 0.5  # of the one-way pairs show the edit head which of the good text's words must change
_NO_STYLE_SHARE = 0.35  # of the extra texts carry no style, if there are so many
_SAMPLED_TOKENS = 1500  # that are in no pair join each batch's softmax
_EDIT_GAP = 2  # equal tokens between two edits that can be made one without the other

Ids = list[int]


class Rewrite(NamedTuple):
    source: Ids
    target: Ids
    source_style: int  # IGNORED for a text of mixed style, or of none
    target_style: int  # IGNORED for a text that may stay as it is in every style


class Example(NamedTuple):
    rewrite: Rewrite
    extra: Rewrite | None  # only its source is read


def usable_pairs(
    paths: Sequence[Path], prepared: PreparedFolder, *, all_rows: bool = False, log: bool = False
) -> list[Pair]:
    """The rows that have two styles or more and, unless `all_rows`, no text of the valid or test split."""
    form, subwords = prepared.preprocessor.form, prepared.preprocessor.subwords

    def key(text: str) -> str:
        return "".join(word_keys(form.words(text)))

    splits = [
        prepared.split(name) for name in prepared.manifest["sentences"] if name != "train" and not all_rows
    ]
    held_out = {key(subwords.decode(split.tokens(index))) for split in splits for index in range(len(split))}
    usable = []
    for path in paths:
        rows = read_pairs(path)
        if unknown := sorted({style for row in rows for style in row}.difference(prepared.styles)):
            raise InputError(
                f"{path} has a column {unknown[0]!r}, but the styles are {', '.join(prepared.styles)}; "
                "name each column after its style"
            )
        paired = [row for row in rows if len(row) > 1]
        usable += (kept := [row for row in paired if held_out.isdisjoint(map(key, row.values()))])
        message = "%s: %d pairs; left out %d rows with one text, and %d with a valid or test text"
        logger.log(
            logging.INFO if log else logging.DEBUG,
            message,
            path,
            len(kept),
            len(rows) - len(paired),
            len(paired) - len(kept),
        )
    return usable


def differences(source: Ids, target: Ids) -> list[tuple[int, int, int, int]]:
    """Each is `source[a:b]`, which became `target[c:d]`."""
    opcodes = SequenceMatcher(None, source, target, autojunk=False).get_opcodes()
    return [(a, b, c, d) for kind, a, b, c, d in opcodes if kind != "equal"]


def changed(length: int, spans: Sequence[tuple[int, int]]) -> list[int]:
    """1 for each token in a span, and for the token after an empty one. The last entry is for the end."""
    flags = [0] * (length + 1)
    for start, end in spans:
        flags[start : max(end, start + 1)] = [1] * max(1, end - start)
    return flags


def half_edited(rewrite: Rewrite, rng: random.Random) -> Rewrite | None:
    """The rewrite from a text in which one of its edits is left to do. None if it has only one."""
    edits: list[tuple[int, int, int, int]] = []
    for a, b, c, d in differences(rewrite.source, rewrite.target):
        if edits and a - edits[-1][1] < _EDIT_GAP:
            a, _, c, _ = edits.pop()
        edits.append((a, b, c, d))
    if len(edits) < 2:
        return None
    a, b, c, d = rng.choice(edits)
    mixed = rewrite.target[:c] + rewrite.source[a:b] + rewrite.target[d:]
    return rewrite._replace(source=mixed, source_style=IGNORED)


class PairDataset(SizedDataset):
    """All that is random follows from the seed, the epoch and the index alone."""

    can_reuse_epoch_itr_across_epochs = False

    def __init__(
        self,
        pairs: Sequence[Pair],
        prepared: PreparedFolder,
        tokens: Tokens,
        targets: Collection[str],
        seed: int,
    ) -> None:
        self._tokens, self._seed, self.epoch = tokens, seed, 1
        self._corpus, self._subwords = prepared.split("train"), prepared.preprocessor.subwords
        self._longest, self._num_styles = min(_LONGEST, tokens.longest), len(prepared.styles)
        self._rewrites, index, too_long = list[Rewrite](), prepared.styles.index, 0
        self._without_style: list[Rewrite] = []
        self._one_way: set[int] = set()  # the places of the rewrites that are not learnt backwards
        # Where only one style is written, a text that needs no change is in that style.
        unchanged = index(next(iter(targets))) if len(targets) == 1 else IGNORED
        for pair in pairs:
            ids = {style: tokens.encode(as_prose(text)) for style, text in pair.items()}
            if max(map(len, ids.values())) > self._longest:
                too_long += 1
                continue
            if len(ids) == self._num_styles and len(set(pair.values())) == 1:
                same = next(iter(ids.values()))
                self._without_style.append(Rewrite(same, same, unchanged, unchanged))
            only_to = pair.only_to if isinstance(pair, OneWayPair) else None
            for source, target in permutations(ids, 2):
                if target in targets and only_to in (None, target) and ids[source] != ids[target]:
                    if only_to:
                        self._one_way.add(len(self._rewrites))
                    self._rewrites.append(Rewrite(ids[source], ids[target], index(source), index(target)))
        if too_long:
            logger.warning("left out %d pairs with a text of over %d tokens", too_long, self._longest)
        if not self._rewrites:
            raise InputError(
                "there is no pair to train on: each needs two different texts, one in a target style"
            )
        self.sizes = np.array([max(len(each.source), len(each.target)) + 2 for each in self._rewrites])
        self._vocabulary = np.unique(
            [token for each in self._rewrites for token in each.source + each.target]
        )

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        return shuffled_by_length(self.sizes, self._seed, self.epoch)

    def __getitem__(self, index: int) -> Example:
        rewrite, rng = self._rewrites[index], random.Random(f"{self._seed} {self.epoch} {index}")
        finished = Rewrite(rewrite.target, rewrite.target, rewrite.target_style, rewrite.target_style)
        unfinished = half_edited(rewrite, rng)
        if rng.random() < _IDENTITY_SHARE:
            return Example(finished, rewrite)
        if unfinished and rng.random() < _UNFINISHED_SHARE:
            return Example(unfinished, rewrite)
        if index in self._one_way and rng.random() < _BACKWARDS_SHARE:
            source, target, source_style, target_style = rewrite
            return Example(rewrite, Rewrite(target, source, target_style, source_style))
        if rng.random() > _EXTRA_SHARE:
            return Example(rewrite, None)
        if rng.random() < min(_NO_STYLE_SHARE, 2 * len(self._without_style) / len(self._rewrites)):
            drawn = rng.choices(self._without_style, k=2)  # the one that adds less padding
            return Example(rewrite, min(drawn, key=lambda each: abs(len(each.source) - len(rewrite.source))))
        if unfinished and rng.random() < _HALF_EDITED_SHARE:
            return Example(rewrite, unfinished)
        if rng.random() < _FINISHED_SHARE:
            return Example(rewrite, finished)
        return Example(rewrite, self._from_corpus(self.sizes[index], rng))

    def collater(self, samples: Sequence[Example]) -> Batch:
        if not samples:
            return {}
        # A sampled softmax. Over the whole vocabulary it would take a quarter of an update.
        rng = np.random.default_rng([self._seed, self.epoch, *samples[0].rewrite.source])
        sampled = rng.integers(self._tokens.size, size=_SAMPLED_TOKENS)
        vocabulary = np.union1d(self._vocabulary, [self._tokens.end, *sampled])  # sorted
        return collate(samples, self._tokens, self._num_styles) | {"vocabulary": torch.from_numpy(vocabulary)}

    def _from_corpus(self, size: int, rng: random.Random) -> Rewrite:
        """Every style is drawn equally often. Of a few sentences, the one that adds the least padding."""
        style = rng.randrange(self._num_styles)
        first, count = sum(self._corpus.counts[:style]), self._corpus.counts[style]
        drawn = [first + rng.randrange(count) for _ in range(3)]
        index = min(drawn, key=lambda each: abs(self._corpus.sizes[each] + 2 - size))
        ids = self._tokens.encode(as_prose(self._subwords.decode(self._corpus.tokens(index))))[
            : self._longest
        ]
        return Rewrite(ids, ids, style, style)


def collate(examples: Sequence[Example], tokens: Tokens, num_styles: int) -> Batch:
    """The encoder's rows are the rewrites' sources, and then the extra texts."""
    rewrites = [example.rewrite for example in examples]
    rows = [*rewrites, *(example.extra for example in examples if example.extra)]
    sources = [tokens.framed(row.source) for row in rows]
    edits = torch.full((len(rows), max(map(len, sources)), num_styles), IGNORED)
    is_new = []
    for at, row in enumerate(rows):
        found, first = differences(row.source, row.target), len(tokens.opening)
        own = edits[at, first : first + len(row.source) + 1]
        if row.source_style != IGNORED:
            own[:, row.source_style] = 0
        if row.target_style == IGNORED:
            own[:] = 0
        else:
            own[:, row.target_style] = torch.tensor(changed(len(row.source), [each[:2] for each in found]))
        is_new.append(changed(len(row.target), [(c, d) for _, _, c, d in found]))
    return {
        "nsentences": len(rewrites),
        "ntokens": sum(len(each.target) + 1 for each in rewrites),
        "tokens": pad_tokens(sources, tokens.padding),  # [rows, length]
        "present": attention_mask(sources),  # [rows, length]
        "styles": torch.tensor([row.source_style for row in rows]),  # [rows]
        "edits": edits,  # [rows, length, styles]
        "previous": pad_tokens(
            [[*tokens.decoder_opening, *each.target] for each in rewrites], tokens.padding
        ),
        "target_styles": torch.tensor([each.target_style for each in rewrites]),  # [batch]
        "target": pad_tokens([[*each.target, tokens.end] for each in rewrites], IGNORED),  # [batch, steps]
        "is_new": pad_tokens(is_new[: len(rewrites)], 0),  # [batch, steps]
    }
