"""Each option of fairseq's three commands works, or is refused while parsing."""

from argparse import ArgumentParser

import pytest
import torch
from fairseq import options
from fairseq_cli import generate, interactive, train
from support import STORED, TASK, TINY_RUN, parse_training, stock, tagged
from tiny_editor import PREPARED

from mask_transformer_plugin import InputError
from mask_transformer_plugin.methods.registry import METHODS
from mask_transformer_plugin.tasks.masked_style_transfer import MaskedStyleTransferTask
from mask_transformer_plugin.tasks.supported_options import TABLE

CLASSIFIED = {name for row in TABLE for name in row.options.split()}
CHECKPOINTS = {"transformer": STORED / "v1" / "checkpoint.pt", "infill": STORED / "v1-runs" / "infill.pt"}
PARSERS = {
    "train": options.get_training_parser,
    "generate": options.get_generation_parser,
    "interactive": options.get_interactive_generation_parser,
}


def names_in(parser):
    return {action.dest for action in parser._actions} - {"help"}


@pytest.mark.parametrize("command", PARSERS)
def test_every_option_of_fairseq_and_of_the_task_is_classified(command):
    task = ArgumentParser()
    MaskedStyleTransferTask.add_args(task)
    assert sorted((names_in(PARSERS[command]()) | names_in(task)) - CLASSIFIED) == []


def test_the_table_and_the_methods_name_only_options_that_exist(tiny_run):
    known = names_in(PARSERS["interactive"]())
    for line in (tiny_run(), [*TINY_RUN, "--criterion", "label_smoothed_cross_entropy"]):
        known |= vars(parse_training(PREPARED, *line)).keys()
    assert sorted(CLASSIFIED - known) == []
    assert {name for method in METHODS.values() for name in method.own_options} <= CLASSIFIED


@pytest.mark.parametrize(
    ("method", "flags", "cause"),
    [
        ("transformer", "--distributed-world-size 2", "start the processes with torchrun"),
        ("transformer", "--valid-subset train", "both the split to train on and one to validate on"),
        ("infill", "--valid-subset nothing", "has no nothing split"),
        ("transformer", "--fp16", "needs a GPU; on a CPU, use --cpu-precision"),
        ("infill", "--amp", "needs a GPU"),
        ("editor", "--memory-efficient-fp16", "needs a GPU"),
        ("transformer", "--store-ema", "never read the averaged weights"),
        ("transformer", "--fill-order together", "is not for mask_transformer_small"),
        ("transformer", "--variety 0.5", "is not for mask_transformer_small"),
        ("infill", "--reconstruction-weight 1", "is not for mask_infill"),
        ("editor", "--train-subset test", "is not for mask_editor"),
        ("editor", "--best-checkpoint-metric ppl", "must be one of transfer_score"),
        ("transformer", "--optimizer composite", "must be one of torch_adam"),
        ("transformer", "--lr 0.1,0.01", "needs one rate"),
        ("transformer", "--lr-scheduler tri_stage", "needs --phase-ratio"),
        ("transformer", "--lr-scheduler inverse_sqrt --warmup-updates 0", "needs --warmup-updates above 0"),
        ("transformer", "--force-anneal 2", "belongs to nothing that this command uses"),
        ("transformer", "--patience 2 --disable-validation", "needs validation"),
        ("transformer", "--checkpoint-suffix 1", "no digit first"),
        ("transformer", "--update-freq 2,0", "must be at least 1; got 0"),
        ("editor", "--validate-interval 0", "must be at least 1; got 0"),
        ("infill", "--criterion label_smoothed_cross_entropy --ignore-prefix-size 1", "have no prefix"),
        ("transformer", "--max-tokens-valid 5", "no room for the longest sentence of the valid split"),
        ("transformer", "--save-dir ${x}", "reads as a variable"),
    ],
)
def test_training_refuses_while_parsing(tiny_run, method, flags, cause):
    with pytest.raises(InputError, match=cause):
        parse_training(PREPARED, *tiny_run(method), *flags.split())


def parse_decoding(command, method, flags):
    line = [PREPARED, *TASK, "--path", CHECKPOINTS[method], *flags.split()]
    return options.parse_args_and_arch(PARSERS[command](), list(map(str, line)))


@pytest.mark.parametrize("command", ["generate", "interactive"])
@pytest.mark.parametrize(
    ("method", "flags", "cause"),
    [
        ("transformer", "--print-alignment", "is not supported"),
        ("transformer", "--lm-path lm.pt", "is not supported"),
        ("infill", "--lm-weight 0.5", "is not supported"),
        ("transformer", "--retain-dropout", "is not supported"),
        ("transformer", "--temperature 2 --decoding guided", "needs fairseq's own search"),
        ("infill", "--temperature 2", "needs fairseq's own search"),
        ("infill", "--lenpen 2", "needs fairseq's own search"),
        ("transformer", "--variety 0.5", "is not for mask_transformer"),
        ("transformer", "--sampling-topk 3", "needs --sampling"),
        ("infill", "--sampling", "needs --nbest equal to --beam"),
        ("transformer", "--match-source-len --diversity-rate 1", "other kinds of search"),
        ("infill", "--beam 0", "must be at least 1"),
        ("transformer", "--nbest 6", "needs a --beam at least as large"),
        ("transformer", "--diverse-beam-groups 2", "needs a --beam that is a multiple of it"),
        ("transformer", "--min-len 300", "at most --max-len-b"),
        ("transformer", "--no-repeat-ngram-size 2", "is not supported"),
        ("transformer", "--post-process letter", "needs the value sentencepiece"),
        ("transformer", "--save-dir elsewhere", "is for fairseq-train"),
    ],
)
def test_decoding_refuses_while_parsing(command, method, flags, cause):
    with pytest.raises(InputError, match=f"^{flags.split()[0]} .*{cause}"):
        parse_decoding(command, method, flags)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--gen-subset dev", "must be one of test, train, valid"),
        ("--max-tokens 3", "no room for the longest sentence of the test split"),
        ("--scoring meteor", "meteor is not supported"),
    ],
)
def test_generate_refuses_while_parsing(flags, cause):
    with pytest.raises(InputError, match=cause):
        parse_decoding("generate", "transformer", flags)


def test_every_fault_is_named_at_once():
    with pytest.raises(InputError) as refusal:
        parse_decoding("generate", "infill", "--min-len 3 --beam 2 --unkpen 1")
    assert [line.split()[0] for line in str(refusal.value).split("\n")] == ["--min-len", "--unkpen"]


def test_a_flag_of_the_plugins_own_that_older_commands_pass_in_vain_is_only_warned_of(caplog):
    parse_decoding("generate", "transformer", "--rounds 3")
    assert "--rounds is for fairseq-train, so it has no effect" in caplog.text


MANY_OPTIONS = """--log-file log --empty-cache-freq 1 --seed 3 --required-batch-size-multiple 2 --curriculum 1
    --clip-norm 1 --sentence-avg --update-freq 2,1 --stop-time-hours 1 --grouped-shuffling --max-tokens 300
    --valid-subset valid,test --max-tokens-valid 300 --validate-interval-updates 3 --validate-after-updates 2
    --fixed-validation-seed 2 --max-valid-steps 1 --patience 5 --keep-best-checkpoints 2
    --no-epoch-checkpoints --best-checkpoint-metric reconstruction_loss --optimizer adamax
    --batch-size-valid 4 --lr-scheduler polynomial_decay"""


@pytest.mark.parametrize("method", ["transformer", "infill", "editor"])
def test_a_run_with_many_options_trains_resumes_and_decodes(tiny_run, method):
    for updates in (3, 4):
        stock(train, *tiny_run(method), *MANY_OPTIONS.split(), "--max-update", updates)
    last = "checkpoints/checkpoint_last.pt"
    assert [record["updates"] for record in torch.load(last)["task_state"]["history"]] == [3, 4]
    line = ["--path", last, "--beam", 2, "--batch-size", 2, "--remove-bpe", "sentencepiece"]
    line += ["--target-style", "positive", *(["--max-len-b", 5] if method == "transformer" else [])]
    assert len(tagged(stock(generate, *line, "--scoring", "chrf"), "D")) == 4
    assert len(tagged(stock(interactive, *line, "--buffer-size", 2, stdin="Bad.\nAwful.\n"), "D")) == 2


@pytest.mark.parametrize(
    "flags",
    [
        "--lr-scheduler triangular --max-lr 0.1",
        "--lr-scheduler inverse_sqrt --preset paper",
        "--lr-scheduler cosine --optimizer nag",
    ],
)
def test_fairseqs_schedulers_get_the_values_that_they_need(tiny_run, flags):
    stock(train, *tiny_run(), *flags.split(), "--max-update", 2)
    assert torch.load("checkpoints/checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 2
