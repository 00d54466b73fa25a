"""A second back end of the IR, which compiles the rules to machine code through LLVM.

Native code only accelerates. It has no exceptions: whatever Python would raise on, and whatever is
not implemented, is a *trap*, which sends the whole job back to the machine or to the plain rules.

A value of unknown kind is guessed to be an int, and a wrong guess recompiles the line. A search
saves a state before each draw, with symbols renamed and without the items that a loop has passed.
It keeps the tallies and one clock of the game's own function, and assumes that the order of no
sample or shuffle is read. The runtime and the built-ins are plain Python that is compiled too, and
the runtime is cached on disk.
"""
