"""`joint`: an automatic stand-in for a blind reading, as style x meaning x fluency."""
