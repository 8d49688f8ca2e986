"""The commands and their flags, from the parsers."""

import argparse
from collections.abc import Iterator

from reference.markdown import link, sentence, table


def command_sections(parser: argparse.ArgumentParser) -> str:
    # argparse has no public way to list what a parser holds.
    [choice] = (action for action in parser._actions if isinstance(action, argparse._SubParsersAction))
    commands = choice.choices.values()
    rows = ((link(f"`{each.prog}`", each.prog), sentence(each.description)) for each in commands)
    sections = (part for command in commands for part in _section(command))
    return "\n\n".join([table(("Command", "What it does"), rows), *sections])


def _section(command: argparse.ArgumentParser) -> Iterator[str]:
    actions = [action for action in command._actions if action.dest != "help"]
    words = [_usage(action) for action in actions if action.required or not action.option_strings]
    flags = ["[FLAGS]"] if len(words) < len(actions) else []
    yield f"### {command.prog}"
    yield f"```text\n{' '.join([command.prog, *words, *flags])}\n```"
    yield sentence(command.description or "")
    positional, optional, *groups = command._action_groups
    if general := [each for each in positional._group_actions + optional._group_actions if each in actions]:
        yield _flag_table(general)
    for group in groups:
        yield f"**{sentence(group.title or '')}** {sentence(group.description or '')}"
        yield _flag_table(group._group_actions)


def _flag_table(actions: list[argparse.Action]) -> str:
    rows = ((f"`{_usage(action)}`", sentence((action.help or "") % vars(action))) for action in actions)
    return table(("Argument", "Meaning"), rows)


def _usage(action: argparse.Action) -> str:
    name = action.metavar or action.dest.upper()
    forms: dict[object, object] = {0: "", "?": f"[{name}]", "+": f"{name}..."}
    return " ".join([*action.option_strings, str(forms.get(action.nargs, name))]).strip()
