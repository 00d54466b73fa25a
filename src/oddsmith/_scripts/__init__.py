"""Games taken from scripts and notebooks, without running their trials.

`survey` finds what a script estimates and `choosing` settles on a `Reading` of it, which `loading`
turns into a game. That runs the set-up (`running`), asks `effects` what the skipped statements may
have changed, and leaves one pass of a loop to `once`.
"""
