"""What can become of a sentence or a text. Saved results are read with these, so this imports no torch."""

REWRITTEN = "rewritten"
FAILED = "failed"
UNSUPPORTED = "unsupported"
ALREADY = "already"
NO_STYLE = "no_style"
STATUSES = (REWRITTEN, FAILED, UNSUPPORTED, ALREADY, NO_STYLE)  # a text has the first that a sentence has

FLAGGED_BELOW = 0.5  # the confidence under which a sentence counts as not transferred
