import logging
import re
import sys

from mask_transformer_plugin import Result
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.files.writers import Destination
from mask_transformer_plugin.inference import streaming


def test_a_run_ends_with_the_count_of_each_status_on_a_line_of_its_own(tmp_path, capsys, monkeypatch):
    def process(texts):
        return [
            Result(text, text, text, [], 0.1, status="failed" if "rude" in text else "already")
            for text in texts
        ]

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    monkeypatch.setattr(streaming.logger, "handlers", [handler])
    (tmp_path / "in").write_text("The soup was awful.\n\nThe waiter was rude.\n")
    source = Input(str(tmp_path / "in"), ReadingOptions())
    destination = Destination(tmp_path / "out", "positive", False, False, None)
    pacing = streaming.Pacing(first_batch=1, largest_batch=1, bar_delay=0, bar_interval=0)
    streaming.process_file(process, source, destination, workers=1, pacing=pacing)
    assert re.search(r"(?s)1/3.*[\r\n]warning: 1 failed, 1 already\n$", capsys.readouterr().err)
