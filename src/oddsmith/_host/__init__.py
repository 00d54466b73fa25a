"""Every touch of the interpreter: whose code is whose, shared objects, `random`, streams, time."""
