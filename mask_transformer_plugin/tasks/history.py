"""The training curve: one record for each validation, kept in the task's state in checkpoints."""

from typing import Any

from .validation import PARTS, SCORE

History = list[dict[str, float]]


def history_in(checkpoint: dict[str, Any]) -> History:
    return checkpoint["task_state"].get("history", [])


def with_validation(history: History, stats: dict[str, Any]) -> History:
    """Of several valid subsets the first counts, as it does for the best checkpoint."""
    if history and history[-1]["updates"] == stats["num_updates"]:
        return history
    # In bits for a token under either criterion; the adversarial one's `loss` is for a sentence.
    loss = stats.get("reconstruction_loss", stats["loss"])
    scores = {name: float(stats[name]) for name in (SCORE, *PARTS)}
    return [*history, {"updates": stats["num_updates"], "loss": float(loss), **scores}]
