"""Runs the IR: translates it to Python that can stop and resume, and links its calls."""
