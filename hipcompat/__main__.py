import sys

from hipcompat.cli import main

sys.exit(main())
