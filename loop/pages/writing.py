"""Fills a template. Every value is escaped, so users' text stays text."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from evaluator.mining.wording import figure, with_interval
from generator.files import whole_file

_templates = Environment(loader=PackageLoader("loop.pages"), autoescape=True, undefined=StrictUndefined)
_templates.filters |= {"figure": figure, "with_interval": with_interval}


def write_page(template: str, path: Path, **values: object) -> None:
    with whole_file(path) as out:
        out.write_text(_templates.get_template(template).render(values), encoding="utf-8", errors="replace")
