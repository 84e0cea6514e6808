"""A second opinion on style, from a Hugging Face sequence classifier."""

import logging
from collections.abc import Mapping, Sequence

from ..corpus.corpus import style_index
from ..errors import InputError
from ..nn.pretrained import first_line, load_pretrained

logger = logging.getLogger(__name__)

_CHARACTERS_PER_BATCH = 4096


def match_labels(labels: Sequence[str], styles: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Map labels to styles: as given, else by name, else by a name's beginning (`neg` for `NEGATIVE`)."""
    for label, style in given.items():
        style_index(styles, style)
        if label not in labels:
            raise InputError(f"the classifier has no label {label!r}; its labels are {', '.join(labels)}")
    matched = dict(given)
    for style in styles:
        if style in matched.values():
            continue
        name, free = style.casefold(), [label for label in labels if label not in matched]
        candidates = [label for label in free if label.casefold() == name] or [
            label for label in free if label.casefold().startswith(name) or name.startswith(label.casefold())
        ]
        if len(candidates) != 1:
            raise InputError(
                f"cannot tell which of the classifier's labels ({', '.join(labels)}) means {style}; "
                f"pass --label LABEL={style}"
            )
        matched[candidates[0]] = style
    return matched


class PretrainedClassifier:
    def __init__(self, name: str, styles: Sequence[str], labels: Mapping[str, str]) -> None:
        loaded = load_pretrained(
            name, "AutoModelForSequenceClassification", kind="a trained classifier", needed_by="--classifier"
        )
        self._model, self._tokenizer = loaded.model, loaded.tokenizer
        self._longest = min(self._tokenizer.model_max_length, loaded.longest)
        config = self._model.config
        # GPT-2's kind find a row's last token by the padding id in their settings, which many lack.
        padding = self._tokenizer.pad_token_id
        self._can_pad = padding is not None and padding == getattr(config, "pad_token_id", None)
        self.name = name
        self.labels = match_labels(list(config.id2label.values()), styles, labels)
        if unmatched := [label for label in config.id2label.values() if label not in self.labels]:
            logger.warning(
                "the classifier's labels %s stand for no style, so outputs that get them count as wrong; "
                "--label LABEL=STYLE gives a label a style",
                ", ".join(map(repr, unmatched)),
            )
        try:
            self.predict(["a", "a b"])
        except Exception as error:  # each architecture fails in its own way
            raise InputError(f"cannot run the classifier {name}: {first_line(error)}") from error

    def predict(self, sentences: Sequence[str]) -> list[str | None]:
        """Each sentence's style, or None where the best label stands for none."""
        from ..nn.batching import map_by_length  # it imports torch

        distinct = list(dict.fromkeys(sentences))
        found = map_by_length(self._predict_batch, distinct, _CHARACTERS_PER_BATCH if self._can_pad else 1)
        styles = dict(zip(distinct, found, strict=True))
        return [styles[sentence] for sentence in sentences]

    def _predict_batch(self, batch: list[str]) -> list[str | None]:
        import torch

        inputs = self._tokenizer(
            batch, padding=self._can_pad, truncation=True, max_length=self._longest, return_tensors="pt"
        )
        with torch.inference_mode():
            best = self._model(**inputs).logits.argmax(-1).tolist()
        return [self.labels.get(self._model.config.id2label[index]) for index in best]
