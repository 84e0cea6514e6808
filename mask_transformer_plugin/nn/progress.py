"""Progress bars, which are shown only where the log's progress is."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

logger = logging.getLogger(__name__)

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    is_shown = logger.isEnabledFor(logging.INFO)
    return tqdm(items, description, total, mininterval=2, leave=False) if is_shown else items
