"""Compiles a Python function to three-address code, and analyses that. Nothing here runs it."""
