"""`python -m layerloom.app` is the `layerloom` command."""

from layerloom.app.cli import main

if __name__ == "__main__":
    main(prog_name="layerloom")
