"""Answers the draws and the decisions of the rules."""
