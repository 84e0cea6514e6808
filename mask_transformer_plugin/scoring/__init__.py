"""The style, fluency and meaning of a text, behind protocols."""
