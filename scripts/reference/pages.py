"""The reference pages: each is a template, which holds the hand-written text and asks for its tables."""

import pkgutil
from pathlib import Path

import jinja2
import yaml

from reference.blueprints import blueprint_sections
from reference.calls import call_sections
from reference.commands import command_sections
from reference.graph import message_sections, service_table, topic_sections
from reference.keys import key_sections, key_table
from reference.markdown import sentence, spans, table
from reference.python_api import api_sections

TEMPLATES = Path(__file__).parent / "templates"
_NOTICE = "<!-- scripts/make_reference.py writes this page. Edit the code or scripts/reference/templates. -->"


def built_in_table(folder: Path) -> str:
    """Each file is described by its title, or else by the comment on its first line."""
    texts = {path.stem: path.read_text("utf-8") for path in folder.glob("*.yaml")}
    rows = (
        (
            f"`{name}`",
            sentence(yaml.safe_load(text).get("title") or text.partition("\n")[0].removeprefix("# ")),
        )
        for name, text in sorted(texts.items())
    )
    return table(("Name", "What it is"), rows)


def pages() -> dict[str, str]:
    """The text of each, by its path in the manual."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), undefined=jinja2.StrictUndefined
    )
    parts = (api_sections, blueprint_sections, built_in_table, command_sections, key_sections, key_table)
    parts_of_graph = (message_sections, service_table, topic_sections)
    environment.globals.update({part.__name__: part for part in (*parts, *parts_of_graph, call_sections)})
    environment.globals.update(
        sim=lambda name: pkgutil.resolve_name(f"carla_sensor_sim.{name}"),
        aeb=lambda name: pkgutil.resolve_name(f"carla_aeb_braking.{name}"),
    )
    environment.filters.update(spans=spans, thousands="{:,}".format)
    return {
        f"reference/{name}": f"{environment.get_template(name).render().strip()}\n\n{_NOTICE}\n"
        for name in environment.list_templates(["md"])
    }
