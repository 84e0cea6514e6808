"""What a user needs to judge a prepared folder before training on it."""

import logging
import random
from statistics import fmean

from ..text.subwords import Subwords
from .prepared import PreparedFolder
from .sentence import Sentence

logger = logging.getLogger(__name__)

_TOP_MARKERS = 12
_EXAMPLES = 3
_LEAST_GAIN_OVER_CHANCE = 0.1


def summarise(prepared: PreparedFolder) -> str:
    """Describe the masker's work on the valid split, and warn if it cannot tell the styles apart."""
    subwords, masker = prepared.preprocessor.subwords, prepared.preprocessor.masker
    split = prepared.split("valid")
    valid = [split[index] for index in range(len(split))]
    details, accuracies = [], []
    for index, style in enumerate(prepared.styles):
        sentences = [sentence for sentence in valid if sentence.style == index]
        keys = [prepared.preprocessor.keys_of(subwords.decode(sentence.tokens())) for sentence in sentences]
        accuracies.append(fmean(predicted == index for predicted in masker.classifier.predict(keys)))
        markers = masker.dictionary.ranked(style)
        sizes = ", ".join(
            f"{prepared.counts(name)[index]:,} {name}" for name in prepared.manifest["sentences"]
        )
        details += [
            "",
            f"{style}: {sizes}; {accuracies[-1]:.1%} classified right; {_masked_share(sentences):.1%} masked",
            f"  {len(markers):,} markers: " + ", ".join(phrase for phrase, _ in markers[:_TOP_MARKERS]),
        ]
        for sentence in random.Random(0).sample(sentences, min(_EXAMPLES, len(sentences))):
            details.append("  " + _bracket_masks(sentence, subwords))

    accuracy = fmean(accuracies)
    if accuracy < 1 / len(accuracies) + _LEAST_GAIN_OVER_CHANCE:
        logger.warning(
            "the classifier can hardly tell the styles apart (%.0f%% right), so the masks will be random; "
            "check the labels, merge styles that are alike, or add sentences",
            100 * accuracy,
        )
    overview = [
        f"classifier accuracy on valid: {accuracy:.1%} (mean over styles)",
        f"words masked on valid: {_masked_share(valid):.1%} ({masker.settings.masker} masker)",
        f"subwords: {len(subwords.pieces):,}",
    ]
    return "\n".join(overview + details)


def _masked_share(sentences: list[Sentence]) -> float:
    return fmean(flag for sentence in sentences for flag in sentence.flags)


def _bracket_masks(sentence: Sentence, subwords: Subwords) -> str:
    words = zip(map(subwords.decode, sentence.words), sentence.flags, strict=True)
    return " ".join(f"[{text}]" if masked else text for text, masked in words)
