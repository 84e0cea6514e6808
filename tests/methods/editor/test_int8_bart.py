"""The converted editor against the one that transformers runs, and the cache of conversions."""

import errno
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from support import ENVIRONMENT
from tiny_editor import STORED_EDITOR, STYLES

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.files.cache import Cache
from mask_transformer_plugin.methods.editor import beam_search as searching
from mask_transformer_plugin.methods.editor import int8_bart, next_tokens
from mask_transformer_plugin.methods.editor.beam_search import Query, beam_search
from mask_transformer_plugin.methods.editor.int8_bart import Int8Bart, convert
from mask_transformer_plugin.methods.editor.network import Editor, EditorConfig
from mask_transformer_plugin.methods.editor.scorer import EncoderScorer
from mask_transformer_plugin.nn.int8 import has_int8

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs an x86 CPU")
TEXTS = ["The soup was cold.", "Rude staff", "Café <s> </s> ☕ , the  garden was awful and bland."]


def random_editor(folder):
    torch.manual_seed(0)
    network = Editor.from_config(EditorConfig(str(folder), None, 0, STYLES, STYLES)).eval()
    for name, weight in network.named_parameters():
        if not name.startswith("backbone.") or weight.dim() == 1:  # they start at 0 or 1
            weight.data += 0.05 * torch.randn_like(weight)
    return network


class Unrounded(torch.nn.Linear):
    def __init__(self, weight, bias):
        super().__init__(*reversed(weight.shape))
        self.weight.data, self.bias.data = weight, bias


def test_apart_from_rounding_it_finds_what_transformers_finds(backbone, monkeypatch):
    monkeypatch.setattr(int8_bart, "quantized", lambda weight, bias: (weight, bias))
    monkeypatch.setattr(int8_bart, "Int8Linear", Unrounded)
    monkeypatch.setattr(searching, "_LENGTH_EXTRA", 4)
    monkeypatch.setattr(searching, "_HOPELESS", 15)
    stock, found = random_editor(backbone()), []
    stock.backbone.final_logits_bias[0, stock.tokens.end] = 4  # so that paths end at different steps
    stock.backbone.get_input_embeddings().half().float()
    for network in (stock, Int8Bart(convert(stock))):
        sources = EncoderScorer(network).read(list(map(network.tokens.encode, TEXTS)))
        queries = [Query(source, at % 2, {}) for at, source in enumerate(sources)]
        found.append(list(zip(sources, beam_search(network, queries, 4, 2.0), strict=True)))
    assert len({len(each.tokens) for _, own in found[0] for each in own}) > 2
    for (wanted, theirs), (source, ours) in zip(*found, strict=True):
        assert source.tokens == wanted.tokens and source.styles == pytest.approx(wanted.styles, abs=1e-4)
        assert source.edits == pytest.approx(wanted.edits, abs=1e-4)
        assert len(ours) > 1 and [each.tokens for each in ours] == [each.tokens for each in theirs]
        assert [each.score for each in ours] == pytest.approx([each.score for each in theirs], abs=1e-3)


@pytest.mark.parametrize("is_tied", [True, False])
@torch.no_grad()
def test_a_shortlist_has_the_output_layer_s_own_logits(backbone, monkeypatch, is_tied):
    monkeypatch.setattr(int8_bart, "_COMMON_TOKENS", 20)
    stock, row = random_editor(backbone()), torch.tensor([0])
    stock.backbone.final_logits_bias.normal_()
    if not is_tied:
        stock.backbone.lm_head.weight = torch.nn.Parameter(-stock.backbone.lm_head.weight)
    network, tokens = Int8Bart(convert(stock)), torch.tensor([[0, 10, 31, 2]])
    step = network.decoding(network.read(tokens, present := torch.ones_like(tokens)).states, present, row)
    whole, shortlist = step(tokens[:, :2], row, row)
    assert bool(shortlist) == is_tied
    if is_tied:
        assert torch.equal(shortlist.common, whole(row)[:, :20])
        error = shortlist.of_tokens(tokens) - whole(row).gather(1, tokens)
        assert error.abs().max() < 0.05 * whole(row).std()  # that of rounding to seven bits


def test_a_search_with_a_shortlist_is_exact_when_in_doubt_and_well_formed_when_sure(backbone, monkeypatch):
    stock = random_editor(backbone())
    stock.backbone.final_logits_bias[0, stock.tokens.never_written] = 20
    stock.backbone.final_logits_bias[0, stock.tokens.end] = 8

    def search(common_tokens, sure):
        monkeypatch.setattr(int8_bart, "_COMMON_TOKENS", common_tokens)
        monkeypatch.setattr(next_tokens, "_SURE", sure)
        network = Int8Bart(convert(stock))
        sources = EncoderScorer(network).read(list(map(network.tokens.encode, TEXTS)))
        return beam_search(network, [Query(source, 1, {}) for source in sources], 3, 0)

    exact, sure = search(stock.tokens.size, 0.8), search(20, 1e-30)
    assert search(20, 2) == exact != sure and all(sure)
    for each in (each for own in sure for each in own):
        assert each.tokens and set(each.tokens).isdisjoint(stock.tokens.never_written)


def test_its_tokenizer_agrees_with_that_of_transformers(backbone):
    stock = random_editor(backbone())
    ours = Int8Bart(convert(stock)).tokens
    for text in TEXTS:
        assert (ids := ours.encode(text)) == stock.tokens.encode(text)
        assert (ours.decode(ids), ours.framed(ids)) == (stock.tokens.decode(ids), stock.tokens.framed(ids))


@pytest.mark.parametrize("kind", ["t5", "mbart"])
def test_other_backbones_are_left_to_transformers(backbone, kind):
    assert convert(random_editor(backbone(kind))) is None


def test_a_converted_editor_loads_without_transformers_and_a_damaged_one_is_converted_again(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path))
    wanted = StyleTransfer.load(STORED_EDITOR, device="cpu").transfer(TEXTS[:1], "positive")[0].text
    code = f"""import sys, mask_transformer_plugin as plugin
model = plugin.StyleTransfer.load({str(STORED_EDITOR)!r}, device="cpu")
print(model.transfer({TEXTS[:1]}, "positive")[0].text)
print("transformers.modeling_utils" in sys.modules)"""
    environment = ENVIRONMENT | {"MASK_TRANSFORMER_CACHE": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.splitlines()[-2:] == [wanted, "False"] and wanted == "The soup was warm."

    (stored,) = tmp_path.glob("editors/*/int8.pt")
    stored.write_bytes(stored.read_bytes()[:-9])
    assert StyleTransfer.load(STORED_EDITOR, device="cpu").transfer(TEXTS[:1], "positive")[0].text == wanted
    assert "converting it again" in caplog.text


def test_the_cache_keeps_the_entries_that_were_used_last(tmp_path, monkeypatch):
    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path))
    cache = Cache("thing", "making", most=2)
    for key in "abac":
        assert (
            cache(key, "file", lambda path, key=key: path.write_text(key), lambda path: path.read_text())
            == key
        )
    assert sorted(path.name for path in (tmp_path / "things").iterdir()) == ["a", "c"]


def test_a_fault_of_the_model_is_not_blamed_on_the_cache(tmp_path, monkeypatch, caplog):
    def write(path):
        raise InputError("no such backbone")

    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="no such backbone"):
        Cache("thing", "making")("key", "file", write, print)
    assert not caplog.text


def test_a_second_maker_of_an_entry_waits_for_the_first(tmp_path, monkeypatch, caplog):
    def write(path):
        written.append(path)
        time.sleep(0.6)  # longer than a writer's usual patience
        path.write_text("made")

    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path))
    cache, written = Cache("thing", "making"), []
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda _: cache("key", "file", write, lambda path: path.read_text()), range(2)))
    assert (found, len(written), caplog.text) == (["made", "made"], 1, "")


def test_an_editor_loads_on_a_full_disk(tmp_path, monkeypatch, caplog):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path))
    monkeypatch.setattr("torch.save", fail)
    (result,) = StyleTransfer.load(STORED_EDITOR, device="cpu").transfer(TEXTS[:1], "positive")
    assert result.text == "The soup was warm." and "cannot keep the editor" in caplog.text
