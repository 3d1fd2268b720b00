"""Lets the registry's pages show a schedule without importing the harvester."""

from django import template

from harvester.scheduling.outlook import outlook

register = template.Library()
register.simple_tag(outlook, name="schedule_outlook")
