"""Options, constraints and the choice of candidates. Nothing here knows a concrete model."""
