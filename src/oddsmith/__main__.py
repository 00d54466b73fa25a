"""`python -m oddsmith`."""

import os
import sys

if __name__ == "__main__":
    # A game that is called queue.py, say, must not stand in for the standard library's module.
    if sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))

    from oddsmith._cli import main

    main()
