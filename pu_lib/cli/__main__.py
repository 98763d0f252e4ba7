"""Let ``python -m pu_lib.cli`` stand for ``pu-lib``."""

from pu_lib.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
