"""What the machine can do to abstract values. Anything else first makes them real."""
