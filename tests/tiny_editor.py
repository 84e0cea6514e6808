"""Tiny random backbones with their own tokenizers, and pairs that such a backbone can learn."""

import torch
from support import STORED

from mask_transformer_plugin.corpus.pairs import write_pairs

PREPARED = STORED / "v1" / "prepared"
STORED_EDITOR = STORED / "v2-editor" / "model"
STYLES = ["negative", "positive"]
THINGS = "soup bread room staff coffee salad hotel music pizza driver garden menu".split()
OPPOSITES = {"cold": "warm", "awful": "great", "rude": "kind", "bland": "tasty"}
PAIRS = [
    {"negative": f"The {thing} was {bad}.", "positive": f"The {thing} was {good}."}
    for thing in THINGS
    for bad, good in OPPOSITES.items()
]


def pairs_file(path, pairs=PAIRS):
    write_pairs(path, list(pairs[0]), pairs)
    return path


def tiny_tokenizer(kind):
    """BART's writes any bytes. The others have an unknown token, and mBART's ends with a language's code."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer, names = Tokenizer(models.BPE(unk_token="<unk>")), [*special.values(), "en_XX"]
    if kind == "bart":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
        )
        tokenizer.decoder, alphabet = decoders.Metaspace(), list(map(chr, range(33, 127)))
    trainer = trainers.BpeTrainer(special_tokens=names, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([text for pair in PAIRS for text in pair.values()], trainer)
    frame = {"bart": "<s> $A </s>", "mbart": "$A </s> en_XX"}.get(kind, "$A </s>")
    tokenizer.post_processor = processors.TemplateProcessing(
        single=frame, special_tokens=[(name, at) for at, name in enumerate(names)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, additional_special_tokens=["en_XX"], **special)


def tiny_backbone(folder, kind="bart", seed=0, dim=16):
    import transformers

    tokenizer = tiny_tokenizer(kind)
    settings = {"vocab_size": len(tokenizer), "d_model": dim, "pad_token_id": 1, "eos_token_id": 2}
    if kind.endswith("t5"):  # its embeddings outnumber its tokens, as the real one's do
        settings |= {"vocab_size": len(tokenizer) + 7, "decoder_start_token_id": 1}
        settings |= {"d_kv": 8, "d_ff": 2 * dim, "num_layers": 1, "num_decoder_layers": 1, "num_heads": 2}
    else:
        for side in ("encoder", "decoder"):
            settings |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 2 * dim}
        settings |= {"max_position_embeddings": 128, "init_std": 0.2, "scale_embedding": kind == "mbart"}
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, **settings)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
