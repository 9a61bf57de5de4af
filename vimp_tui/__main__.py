"""Makes `python -m vimp_tui` run the `vimp-tui` command."""

from vimp_tui.cli import main

if __name__ == "__main__":
    main()
