"""The same as `qde train`."""

import sys

from modeling_qde.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
