"""`python -m jaxgene.train`, the same as `jaxgene train`."""

import sys

from jaxgene.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
