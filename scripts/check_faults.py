"""Kill `prepare` and `train` at random moments, and check that the same command then finishes.

Each result must equal an unbroken run's byte for byte, with nothing else left beside it. Half of the kills
come after a random delay, and half as a partial file appears. Some runs replace an earlier folder, which must
stay readable, and some fill an empty one.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.data.prepared import PREPARED_FORMAT
from mask_transformer_plugin.methods.exported import MODEL_FORMAT

PROGRAM = Path(sys.executable).with_name("mask-transformer")
SMALL = ["--classifier-dim=16", "--classifier-epochs=4", "--ranker-dim=16", "--ranker-epochs=4"]
FORMATS = {"prepare": PREPARED_FORMAT, "train": MODEL_FORMAT}
STAGED = "**/*.partial/new"
PARTIAL_FILES = {
    "prepare": [
        STAGED,
        f"{STAGED}/classifier.pt",
        f"{STAGED}/train.*",
        f"{STAGED}/test.*",
        f"{STAGED}/*.json",
    ],
    "train": [
        "*.work/checkpoints/.checkpoint*.partial",
        "*.work/checkpoints/.checkpoint_last*.partial",
        f"{STAGED}/generator.json",
        f"{STAGED}/model.json",
        ".*.discarded",
    ],
}


def contents(folder: Path) -> dict[Path, bytes | bool]:
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def finish(line: list[str], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    done = subprocess.run([PROGRAM, *line], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(line)} ended with status {done.returncode}:\n{done.stderr}")


def kill(line: list[str], folder: Path, is_time: Callable[[float], bool]) -> bool:
    """Return whether the kill came before the command's end."""
    started, quiet = time.monotonic(), subprocess.DEVNULL
    with subprocess.Popen([PROGRAM, *line], cwd=folder, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None and not is_time(time.monotonic() - started):
            time.sleep(0.0005)
        process.kill()
    return process.returncode < 0


def random_moment(rng: random.Random, seconds: float) -> tuple[str, Callable[[float], bool]]:
    share = rng.uniform(0.1, 1)
    return f"at {share:.0%} of the time", lambda spent: spent > share * seconds


def appearance(pattern: str, folder: Path) -> tuple[str, Callable[[float], bool]]:
    def has_appeared(spent: float) -> bool:
        try:
            return any(folder.glob(pattern))
        except FileNotFoundError:  # a folder was renamed during the search
            return False

    return f"on {pattern}", has_appeared


def check(name: str, arguments: list[str], root: Path, kills: int, rng: random.Random) -> int:
    """Return the number of failures."""
    line, kind = [name, *arguments, "--out=out"], FORMATS[name]
    unbroken, earlier, trial = (root / f"{name}-{part}" for part in ("unbroken", "earlier", "trial"))
    started = time.monotonic()
    finish(line, unbroken)
    seconds = time.monotonic() - started
    finish([*line, "--seed=2"], earlier)
    failures = 0
    for number in range(kills):
        before = ("absent", "earlier", "empty")[number % 3]
        command = [*line, "--overwrite"] if before == "earlier" else line
        for attempt in range(10):  # a kill that comes too late does not count
            shutil.rmtree(trial, ignore_errors=True)
            if before == "earlier":
                shutil.copytree(earlier, trial)
            else:
                (trial / "out" if before == "empty" else trial).mkdir(parents=True)
            pattern = PARTIAL_FILES[name][(number // 2 + attempt) % len(PARTIAL_FILES[name])]
            moment, is_time = appearance(pattern, trial) if number % 2 else random_moment(rng, seconds)
            if kill(command, trial, is_time):
                break
        else:
            sys.exit(f"{name} always ended before it could be killed")

        # On a copy, since reading tidies up, and the command has to manage without that.
        seen = shutil.copytree(trial, root / "seen") / "out"
        whole = [contents(unbroken / "out"), contents(earlier / "out")]
        is_safe = contents(seen) in whole if kind.holds(seen) else before != "earlier"
        shutil.rmtree(seen.parent)
        finish(command, trial)
        is_same = contents(trial) == contents(unbroken)
        verdict = "LOST OR DAMAGED" if not is_safe else "ok" if is_same else "DIFFERENT OR LITTERED"
        failures += verdict != "ok"
        print(f"{name}, --out {before}, killed {moment}: {verdict}", flush=True)
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10, help="of each command (default: 10)")
    parser.add_argument("--seed", type=int, default=1, help="for the delays (default: 1)")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_synthetic_corpus(root / "corpus", styles=["negative", "positive"], train=200, valid=10, test=10)
        corpus = [str(root / "corpus"), *SMALL]
        failures = check("prepare", corpus, root, args.kills, rng)
        failures += check("train", [*corpus, "--updates=60"], root, args.kills, rng)
    print(f"{failures} of {2 * args.kills} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
