"""The `kcboard` command's entry point."""

import sys
from pkgutil import resolve_name

from kcboard.loading import loading_libraries
from kcboard.standard_streams import print_in_utf8


def main() -> None:
    print_in_utf8()
    try:
        # Named rather than imported, so that Ctrl-C is also quiet while the libraries load.
        with loading_libraries():
            run = resolve_name(
                "kcboard.status.health_command:main" if sys.argv[1:2] == ["health"] else "kcboard.cli:app"
            )
        run()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
