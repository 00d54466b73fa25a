"""Runs the IR over every sequence of draws, merging equal states, and builds the model."""
