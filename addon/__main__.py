"""`python -m motionwright`."""

from .cli.main import main_in_process

if __name__ == "__main__":
    raise SystemExit(main_in_process())
