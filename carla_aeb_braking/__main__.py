"""``python -m carla_aeb_braking`` is ``carla-aeb``."""

import sys

from carla_aeb_braking.cli import main

sys.exit(main())
