"""`python -m card_experiments` is the `card-envs` command."""

from card_experiments.cli.app import main

if __name__ == "__main__":
    main()
