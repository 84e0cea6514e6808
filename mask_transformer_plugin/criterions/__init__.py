"""The reconstruction, discriminator and style losses (section 3.6 of the paper)."""
