"""The methods, one in each subfolder, and what they share."""
