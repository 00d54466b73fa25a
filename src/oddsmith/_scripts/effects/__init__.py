"""What a statement may read and change, for the statements that cannot simply be run.

This is a points-to analysis (Andersen, 1994) that starts from the script's real objects. It errs
one way: a call that is not known to leave its arguments alone may change all that they hold.
"""
