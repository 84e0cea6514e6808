from dataclasses import replace

import pytest

from mask_transformer_plugin import Edit
from mask_transformer_plugin.editing.edits import apply_edits, mask_edits, output_edits
from mask_transformer_plugin.text.form import TextForm

PROSE = TextForm(article_exceptions=["hour", "unique"])
TOKENISED = TextForm(True, [".", ",", "!", "$", "(", ")"], ["n't", "'s", "'m"], "_num_", ["hour", "unique"])


def edits_for(source, output, form):
    return output_edits(source, form.words(source), output, form)


def written(source, output, form=TOKENISED):
    return apply_edits(source, edits_for(source, output, form))


def cases(*rows):
    return pytest.mark.parametrize(("source", "output", "expected"), rows)


@cases(
    ("  The soup\twas  cold. ", "the soup was hot .", "  The soup\twas  hot. "),
    ("Awful, $12 for that.", "great , $ _num_ for that .", "Great, $12 for that."),
    ("It was good", "it was bad , sadly", "It was bad, sadly"),
    ("It was bad, sadly.", "it was bad .", "It was bad."),
    ("It was bad,sadly so.", "it was bad , truly so .", "It was bad,truly so."),
    ('It was "very cold" (so bad).', 'it was " hot " ( good ) .', 'It was "hot" (good).'),
    ('It was "not hot".', 'it was " hot " today .', 'It was "hot" today.'),
    ("It was cold.", "it was `` hot '' .", 'It was "hot".'),
    ("Cold😡 soup/bread", "hot😡 soup/cake", "Hot😡 soup/cake"),
    ("it was good .", "it was n't good !", "it was n't good !"),
    ("Bad soup!!!", "good soup !", "Good soup!!!"),
    ("Bad soup", "good soup .", "Good soup"),
    ("Bad soup,", "good soup , .", "Good soup,"),
    ("Bad soup.", "good soup", "Good soup."),
    ("It was good :)", "it was n't good : )", "It wasn't good :)"),
)
def test_edits_from_a_tokenised_model_are_spaced_like_the_source(source, output, expected):
    assert written(source, output) == expected


@cases(
    ("It wasn't good.", "it was very good .", "It was very good."),
    ("It was good.", "it was n't good !", "It wasn't good!"),
    ("It wasn’t good.", "it was good .", "It was good."),
    ("It’s what we did.", "it 's what we did n't .", "It’s what we didn’t."),
    ("We can't go.", "we ca go .", "We can go."),
    ("We won't go.", "we wo always go .", "We will always go."),
    ("We will go.", "we will n't go .", "We won't go."),
    ("We can go.", "we ca n't go .", "We can't go."),
    ("We didn't go, sadly.", "we n't go , gladly .", "We didn't go, gladly."),
    ("We didn't go.", "we did really n't go .", "We didn't go."),
    ("We go.", "n't we go . 's", "We go."),
    ("I'm sad.", "we 'm glad .", "I'm sad."),
    ("Bad in Fresno, CA.", "good in fresno , ca .", "Good in Fresno, CA."),
    ("One star, so slow.", "_num_ stars , so quick .", "One star, so quick."),
    ("It was cold and slow.", "it was <unk> and quick .", "It was cold and quick."),
    ("It was cold and slow.", "it was <mask> and _num_-star .", "It was cold and slow."),
    ("It was cold.", "it was h\ufffdt .", "It was cold."),
    ("It was cold.", ".", "It was cold."),
)
def test_an_ill_formed_change_is_repaired_or_left_out(source, output, expected):
    assert written(source, output) == expected


@cases(
    ("Not worth it.", "worth it .", "Worth it."),
    ("Worth it.", "not worth it .", "Not worth it."),
    ('"Not worth it."', '" worth it . "', '"Worth it."'),
    ("So 😡 egg soup.", "😡 ! egg .", "😡! Egg."),
    ("So 😡 egg soup.", "😡 good egg soup .", "😡 Good egg soup."),
    ("Don't go.", "do go .", "Do go."),
    ("Didn't go.", "we did n't go .", "We didn't go."),
    ("It's bad.", "so it 's good .", "So it's good."),
    ("I left.", "so i left .", "So I left."),
    ("It was AWFUL.", "it was great .", "It was GREAT."),
    ("IT IS GOOD!", "it is n't so good !", "IT ISN'T SO GOOD!"),
    ("WORTH IT", "not worth it", "NOT WORTH IT"),
    ("I like the DVD", "i like the dvd a lot", "I like the DVD a lot"),
    ("Worst Soup In Town", "best soup in all town", "Best Soup In All Town"),
    ("Bad Soup of the Old Town Inn", "fun soup in the old town inn", "Fun Soup in the Old Town Inn"),
    ("Then we left.", "then i 'm back and i stay .", "Then I'm back and I stay."),
    ("then we left.", "then i left .", "then i left."),
    ("We hate Noël's soup.", "we love noël soup .", "We love Noël soup."),
    ("Bad but we left.", "good . we left .", "Good. We left."),
)
def test_words_from_a_lower_cased_model_take_the_case_of_their_place(source, output, expected):
    assert written(source, output) == expected


@cases(
    ("the soup was cold", "The Soup was hot", "the soup was hot"),
    ("bad soup", "Good soup", "good soup"),
    ("Bad soup.", "good soup.", "Good soup."),
    ("BAD SOUP!", "Good soup!", "GOOD SOUP!"),
    ("We hate it.", "We love Paris.", "We love Paris."),
    ("It's good, we did.", "It's good, we didn’t.", "It's good, we didn't."),
    ("Worth it.", "Not worth it.", "Not worth it."),
    ("菜很好吃。", "菜 很 不 好 吃 。", "菜很不好吃。"),
    ("菜不好吃。", "菜 好 吃 。", "菜好吃。"),
    ("这个app很差。", "这个app非常好！", "这个app非常好！"),
    ("ดี มาก", "ดีจัง มาก", "ดีจัง มาก"),
    ("ดี มาก", "ดี ไม่มาก", "ดี ไม่มาก"),
)
def test_words_from_a_cased_model_take_the_case_and_spacing_of_their_place_in_any_script(
    source, output, expected
):
    assert written(source, output, PROSE) == expected


@cases(
    ("It was a bad day.", "it was a awesome day .", "It was an awesome day."),
    ("An awful day.", "an great day .", "A great day."),
    ("A bad day.", "a awesome day .", "An awesome day."),
    ("A slow hour.", "a hour .", "An hour."),
    ("An odd place.", "an uniquely good place .", "A uniquely good place."),
    ('Such a "bad" day', 'such a " ideal " day', 'Such an "ideal" day'),
    ("It is no inn.", "it is a inn .", "It is an inn."),
    ("It is a pub.", "it is an pub .", "It is a pub."),
    ("An awful 5 days.", "an _num_ days .", "A 5 days."),
    ("WHAT A BAD DAY", "what a ideal day", "WHAT AN IDEAL DAY"),
    ("A apple was bad.", "a apple was good .", "A apple was good."),
    ("Plan A failed.", "plan a excelled .", "Plan A excelled."),
)
def test_an_article_next_to_an_edit_agrees(source, output, expected):
    assert written(source, output) == expected


def test_the_pronoun_follows_the_case_of_the_whole_line():
    source = "We paid, and then we left."
    edits = output_edits(source, TOKENISED.words(source)[3:], "and then i left .", TOKENISED)
    assert apply_edits(source, edits) == "We paid, and then I left."


def test_other_languages_keep_their_a_and_their_i():
    form = TextForm(lowercased=True)
    assert written("Voy a salir.", "voy a entrar.", form) == "Voy a entrar."
    assert written("Amo gli gnocchi.", "amo i gnocchi.", form) == "Amo i gnocchi."
    assert written("An euch.", "an dich.", replace(PROSE, article_exceptions=None)) == "An dich."


@cases(
    ("It was <b>very</b> cold.", "it was hot .", "It was <b>hot</b>."),
    ("It was <b>very</b> cold.", "it was so nice and hot .", "It was <b>so</b> nice and hot."),
    ("It was <b>very cold</b>.", "it was cold .", "It was <b>cold</b>."),
    ("It was <b>cold</b>.", "it was not cold .", "It was not <b>cold</b>."),
    ("It was <b>cold</b>.", "it was hot today .", "It was <b>hot today</b>."),
    ("It was a <i>bad</i> day.", "it was a ideal day .", "It was an <i>ideal</i> day."),
    ("Oh, **bad**, so slow.", "oh , , so quick .", "Oh, **bad**, so quick."),
    ("Bad **so bad** **so bad**", "bad bad", "Bad **so bad** **so bad**"),
    ("It is **not** good.", "it is good .", "It is **good**."),
    ("See [the bad inn](http://x.example/bad).", "see the inn .", "See [the inn](http://x.example/bad)."),
    ("Cold &amp; slow.", "hot quick .", "Hot &amp; quick."),
    ("Tea &amp; bad cake.", "tea cake .", "Tea &amp; cake."),
    ("So&nbsp;cold.", "so hot .", "So&nbsp;hot."),
    ("<b>C</b>old soup.", "hot soup .", "<b>Hot</b> soup."),
    ("We didn&#39;t like caf&eacute;s.", "we did n't love cafés .", "We didn&#39;t love caf&eacute;s."),
    ("So cold\nand slow.", "so hot very quick .", "So hot\nvery quick."),
    ("The <unk> was <mask> cold ▁ </s>.", "the soup was hot .", "The <unk> was <mask> hot ▁ </s>."),
    ("A _num_ awful <style:0>", "a great", "A _num_ great <style:0>"),
)
def test_markup_and_look_alike_tokens_survive_an_edit_across_them(source, output, expected):
    assert written(source, output) == expected


def test_an_edit_covers_only_what_changed():
    assert edits_for("The soup was cold.", "The soup was hot.", PROSE) == [Edit(13, 17, "cold", "hot")]
    assert edits_for("It is good.", "It is not good.", PROSE) == [Edit(6, 6, "", "not ")]
    assert edits_for("菜很好吃。", "菜很难吃。", PROSE) == [Edit(2, 3, "好", "难")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It is not  good, no.", "It is <mask>, <mask>."),
        ("It is *not* ok, no.", "It is *<mask>* <mask>, <mask>."),
    ],
)
def test_a_run_of_masked_words_is_one_mask_unless_markup_parts_it(source, expected):
    edits = mask_edits(source, PROSE.words(source), [False, False, True, True, False, True, False])
    assert apply_edits(source, edits) == expected


def test_a_kept_first_word_keeps_its_capital():
    source, form = "Starbucks again", TextForm(lowercased=True)
    edits = output_edits(source, form.words(source), "love starbucks again", form, kept={0})
    assert apply_edits(source, edits) == "Love Starbucks again"


def test_a_kept_word_is_not_spliced_over_when_a_longer_match_crosses_it():
    source, form = "so ANA was very bad", TextForm(lowercased=True)
    edits = output_edits(source, form.words(source), "was very bad ana", form, kept={1})
    assert apply_edits(source, edits) == "was very bad ANA"
