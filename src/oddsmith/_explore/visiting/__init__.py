"""Expands states one after another, and gathers their edges."""
