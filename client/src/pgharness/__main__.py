"""Makes "python -m pgharness" the same as the command."""

import sys

from pgharness.cli import main

sys.exit(main())
