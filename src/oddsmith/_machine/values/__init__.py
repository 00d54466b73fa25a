"""Abstract values, one kind to a file. No code but the machine's ever sees one."""
