"""A second opinion on style, from a Hugging Face sequence classifier."""

from collections.abc import Mapping, Sequence

from ..corpus.corpus import style_index
from ..errors import InputError
from ..extras import import_transformers

_BATCH_SIZE = 32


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
        transformers = import_transformers("--classifier")
        try:
            self._model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, trust_remote_code=False, output_loading_info=True
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the classifier {name}: {error}") from error
        if loading["missing_keys"]:  # they would be random, and so would the score
            raise InputError(f"{name} is not a trained classifier: it lacks {min(loading['missing_keys'])}")
        config = self._model.config
        self.name = name
        self.labels = match_labels(list(config.id2label.values()), styles, labels)
        # RoBERTa's kind reserve two positions.
        self._longest = min(
            self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 514) - 2
        )

    def predict(self, sentences: Sequence[str]) -> list[str | None]:
        """Each sentence's style, or None where the best label stands for none."""
        import torch

        distinct = sorted(dict.fromkeys(sentences), key=len)
        size = _BATCH_SIZE if self._tokenizer.pad_token else 1
        styles: dict[str, str | None] = {}
        for first in range(0, len(distinct), size):
            batch = distinct[first : first + size]
            inputs = self._tokenizer(
                batch, padding=size > 1, truncation=True, max_length=self._longest, return_tensors="pt"
            )
            with torch.inference_mode():
                best = self._model(**inputs).logits.argmax(-1).tolist()
            for sentence, index in zip(batch, best, strict=True):
                styles[sentence] = self.labels.get(self._model.config.id2label[index])
        return [styles[sentence] for sentence in sentences]
