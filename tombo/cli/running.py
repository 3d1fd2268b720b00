"""The commands that start processes."""

import click

from tombo import startup


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as changepassword."""
    from django.core.management import execute_from_command_line

    startup.load()
    execute_from_command_line(["tombo manage", *arguments])
