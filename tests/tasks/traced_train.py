"""fairseq-train, which also writes digests of this process's two networks to a file after each update."""

import hashlib
import os

from fairseq_cli.train import Trainer, cli_main

train_step = Trainer.train_step


def digest(network):
    return hashlib.sha256(b"".join(t.numpy().tobytes() for t in network.state_dict().values())).hexdigest()


def traced_step(trainer, samples):
    log = train_step(trainer, samples)
    with open(f"replica-{os.environ['RANK']}.txt", "a") as file:
        print(digest(trainer.get_model()), digest(trainer.get_criterion()), file=file)
    return log


if __name__ == "__main__":
    Trainer.train_step = traced_step
    cli_main()
