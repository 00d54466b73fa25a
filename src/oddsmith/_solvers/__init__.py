"""Answers from a model, in arrays and knowing nothing of Python source."""
