"""Put a model folder into the package as a ready model, with its weights in 16 bits. Its card stays."""

import argparse
import shutil
from pathlib import Path

import torch

from mask_transformer_plugin import shipped
from mask_transformer_plugin.files.storage import write_json
from mask_transformer_plugin.methods.exported import CARD_FILE, MODEL_FORMAT, exported_config
from mask_transformer_plugin.nn.weights import read_weights


def halved(value):
    if isinstance(value, dict):
        return {name: halved(each) for name, each in value.items()}
    return value.half() if torch.is_tensor(value) and value.is_floating_point() else value


def main(model: Path, name: str, least_change: float | None) -> None:
    settings, out = MODEL_FORMAT.read(model), Path(shipped.__file__).with_name(name)
    with MODEL_FORMAT.create(out, overwrite=True) as (staging, manifest):
        for file in settings.pop("files"):
            if file.endswith(".pt"):
                torch.save(halved(read_weights(model / file)), staging / file)
            else:
                own = out if file == CARD_FILE and (out / file).exists() else model
                shutil.copyfile(own / file, staging / file)
        if least_change is not None:
            write_json(staging / "generator.json", exported_config(model) | {"least_change": least_change})
        manifest |= settings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("name")
    parser.add_argument(
        "--least-change", type=float, help="an editor's threshold for no_style, chosen on valid"
    )
    main(**vars(parser.parse_args()))
