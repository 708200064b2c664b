#!/usr/bin/env python3
"""The same as `paralimr train`."""

import sys

from paralimr_cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
