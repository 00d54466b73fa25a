"""Expands one state after another, and assembles the model from their edges."""
