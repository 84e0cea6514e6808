"""The ready models: each subfolder is a model folder."""

from pathlib import Path

READY_MODELS = {path.parent.name: path.parent for path in sorted(Path(__file__).parent.glob("*/model.json"))}
