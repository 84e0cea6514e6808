"""Which lines of a file are passed through. Here each of them starts with "!"."""

import pytest

from mask_transformer_plugin.text.markup.code_lines import CodeLines


@pytest.mark.parametrize(
    "lines",
    [
        ["!````", "!```", "!bad", "!````"],
        ["!- ```sh", "!  bad", "!  ```"],
        ["!<pre>a <b>bad</b> <i>day</i> <i>it</i> was", "!bad", "!</PRE>"],
        ["!Run this: <pre><code>bad", "!bad", "!</code></pre>"],
        ['!See <a href="x"', '!title="bad">this</a>'],
        ["!<input", "!readonly", '!value="bad">'],
        ["!Fine <!-- bad", "!bad", "!-->"],
        ["---", "!title: Bad food", "!", "!tags: [bad]", "!---"],
        ["![menu]:", "!  https://x.example/bad", '!  "bad food"'],
        ["![menu]: https://x.example/bad"],
        ["---", "Update: bad food"],
        ["Never use a <script> tag, or `<!--`."],
        ["<sigh this place", "was bad"],
        ["<p>Bad <code>x</code>food</p>", "a<b and c"],
    ],
)
def test_code_ends_where_it_is_closed_and_a_mention_opens_none(lines):
    lines, code = [*lines, "Bad food."], CodeLines()
    assert [line for line in lines if code.is_code(line.removeprefix("!"))] == [
        line for line in lines if line.startswith("!")
    ]
    assert code.opened_at is None
