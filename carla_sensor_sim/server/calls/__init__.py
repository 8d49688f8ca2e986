"""The calls that a client can make, by their names in the protocol. Each module here declares some."""

import importlib
import pkgutil

from carla_sensor_sim.server.calls.table import CALLS, Caller

__all__ = ["CALLS", "Caller"]

for _module in pkgutil.iter_modules(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
