"""Download a published corpus into the corpus layout. Run it again to resume."""

import argparse
import logging
from pathlib import Path

from mask_transformer_plugin.corpus.download import PUBLISHED, download_corpus
from mask_transformer_plugin.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=list(PUBLISHED))
    parser.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder, or an earlier download")
    parser.add_argument(
        "--base-url", metavar="URL", help="a mirror of the folder that holds this corpus's files"
    )
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        download_corpus(PUBLISHED[args.corpus], args.out, base_url=args.base_url)
    except InputError as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, f"{parser.prog}: interrupted; run it again to resume\n")


if __name__ == "__main__":
    main()
