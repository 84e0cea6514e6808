import random

from mask_transformer_plugin.nn.batching import batches_by_length


def test_batches_hold_every_sentence_once_and_stop_at_a_new_length_when_large_enough():
    lengths = [random.Random(index).randint(0, 9) for index in range(300)]
    batches = list(batches_by_length(lengths, 200, enough=10))
    assert sorted(index for batch in batches for index in batch) == list(range(300))
    assert all(len({max(1, lengths[index]) for index in batch}) == 1 for batch in batches)


def test_batches_stay_within_their_tokens_and_hold_everything():
    assert list(batches_by_length([5, 1, 20, 2, 5], 10)) == [[1, 3], [0, 4], [2]]
