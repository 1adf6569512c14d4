"""`python -m jaxgene COMMAND`."""

from jaxgene.cli.main import main

if __name__ == "__main__":
    main()
