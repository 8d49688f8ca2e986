"""What the parts of one scenario may refer to."""

from __future__ import annotations

from dataclasses import dataclass, field

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.scenario.engine.actions.base import GlobalAction
from carla_sensor_sim.scenario.engine.context import ElementReference
from carla_sensor_sim.scenario.engine.world.flows import TrafficDriver
from carla_sensor_sim.scenario.engine.world.signals import SignalPlan
from carla_sensor_sim.scenario.openscenario.documents import Catalogs
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.parameters import bare_name


@dataclass(frozen=True)
class Stored:
    """A variable, or a parameter that the storyboard treats as one."""

    key: str
    kind: str
    initial: Scalar


@dataclass
class Context:
    """The catalogs, entities and variables of the scenario that is being read."""

    catalogs: Catalogs
    has_carla_axes: bool
    """Positions and offsets are left-handed, as CARLA's scenario runner takes them in a file marked so."""
    aligns_routes: bool
    """Lanes and offsets in a route are as if it were one road, as the simulator DYNA4 writes them."""
    minor_version: int
    document: XmlElement
    entity_types: dict[str, str] = field(default_factory=dict)
    selections: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The members of each ``<EntitySelection>``."""
    monitors: set[str] = field(default_factory=set)
    ego: str = ""
    ego_has_controller: bool = False
    variables: dict[str, Stored] = field(default_factory=dict)
    references: list[tuple[Node, ElementReference]] = field(default_factory=list)
    """To the storyboard's elements."""
    latest_time_s: float = 0.0
    """That any condition or trajectory names."""
    signal_plans: dict[str, SignalPlan] = field(default_factory=dict)
    traffic_drivers: dict[str, TrafficDriver] = field(default_factory=dict)
    """For the entities whose controllers ask for one."""
    first_actions: list[GlobalAction] = field(default_factory=list)
    """What the file declares outside ``<Init>``, and must be set going before it."""

    @property
    def left(self) -> int:
        """The sign of an offset or a turn to the left in this file."""
        return -1 if self.has_carla_axes else 1

    def entities(self, *nodes: Node, attribute: str = "entityRef") -> tuple[str, ...]:
        """Those that the nodes name, each once, with its members in place of a selection."""
        found: list[str] = []
        for node in nodes:
            if (name := node.text(attribute)) not in self.entity_types and name not in self.selections:
                known = [*self.entity_types, *self.selections]
                raise node.error(f"no entity {quoted(name)}; {suggestion(name, known)}")
            found += self.selections.get(name, (name,))
        return tuple(dict.fromkeys(found))

    def entity(self, node: Node, attribute: str = "entityRef") -> str:
        if len(names := self.entities(node, attribute=attribute)) != 1:
            raise node.error(f"needs one entity, but {quoted(node.text(attribute))} selects {len(names)}")
        return names[0]

    def stored(self, node: Node) -> Stored:
        """The one that a variable's or a parameter's action or condition is about."""
        if node.tag.startswith("Variable"):
            if (name := node.text("variableRef")) not in self.variables:
                raise node.error(
                    f"no variable {quoted(name)} is declared; {suggestion(name, self.variables)}"
                )
            return self.variables[name]
        node.skip("parameterRef")
        if not node.scope.declares(name := bare_name(node.element.string("parameterRef"))):
            raise node.error(f"no parameter {quoted(name)} is declared")
        kind, value = node.scope.declaration(name).string("parameterType"), node.scope.value(name)
        return Stored(f"${name}/{node.scope.depth_of(name)}", kind, value)
