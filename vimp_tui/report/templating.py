"""Renders the HTML templates, in which no text from a host can become markup."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vimp_tui.text import counted, sanitize
from vimp_tui.util.durations import format_clock


def render(template: str, **values: Any) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(clock=format_clock, counted=counted, **values)


def _printable(value: Any) -> str:
    """Escaping stops tags; this stops what would reorder or break the text around it."""
    return value if isinstance(value, Markup) else sanitize(value, 2000)
