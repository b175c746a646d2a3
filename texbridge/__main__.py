"""`python -m texbridge` is the `texbridge` command."""

from texbridge.cli.main import main

if __name__ == "__main__":
    main()
