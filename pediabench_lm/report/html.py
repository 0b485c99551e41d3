"""What every page shares: one offline file in two languages, whose data can never run as code.

A page's template extends base.html, and imports its tables and charts from parts.html.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import printable
from pediabench_lm.report import figures, paper_scale, wording
from pediabench_lm.report.grid import Cell, in_language
from pediabench_lm.report.headline import caveat_labels
from pediabench_lm.report.score_tables import group_view, score_or_reason
from pediabench_lm.scoring.caveats import missing_counts

TEMPLATES = Path(__file__).parent / "templates"

_HEAT_STEPS = 10
_COMMAND_OR_FLAG = re.compile(r"`([^`\n]+)`|(?<![\w-])(--[a-z][a-z_-]+)", re.ASCII)


def render_page(
    template: Path, *, styles: Sequence[Path] = (), scripts: Sequence[Path] = (), **context: object
) -> str:
    """Render a template as one file, with the shared and the given styles and scripts inlined.

    Its security policy lets nothing else run. That policy also refuses style attributes and event
    handlers: use classes and SVG attributes.
    """
    style = _read_together([TEMPLATES / "base.css", TEMPLATES / "charts.css", *styles])
    script = _read_together([TEMPLATES / "base.js", *scripts])
    policy = (
        f"default-src 'none'; style-src {_policy_hash(style)}; script-src {_policy_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _environment(template.parent).get_template(template.name)
    return page.render(context, style=style, script=script, policy=policy)


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable_value,
        optimized=False,  # a page is rendered once, so it would cost more than it saves
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        Message=Message,
        show=_in_both_languages,
        say=lambda code, **values: _in_both_languages(Message(code, **values)),
        wording=wording,
        paper_scale=paper_scale,
        group_view=group_view,
        score_or_reason=score_or_reason,
        missing_counts=missing_counts,
        QuestionType=QuestionType,
        caveat_labels=caveat_labels,
    )
    environment.filters.update(
        percent=figures.percent,
        percent_span=figures.percent_span,
        total=figures.total,
        total_span=figures.total_span,
        thousands=figures.count,
        points=figures.points,
        points_of=figures.points_of,
        heat=_heat_class,
        along=_along_axis,
    )
    return environment


def _in_both_languages(text: Cell) -> Markup:
    """Write a text in both languages, of which the stylesheet shows one."""
    english = printable(in_language(text, "en"))
    chinese = printable(in_language(text, "zh"))
    if english == chinese:  # such as a name or a figure, which is shown as it is
        return Markup.escape(english)
    return Markup('<span class="en">{}</span><span class="zh">{}</span>').format(
        _with_code(english), _with_code(chinese)
    )


def _with_code(text: str) -> Markup:
    """Escape one of our texts, and set its commands and flags as code."""
    return Markup(_COMMAND_OR_FLAG.sub(r"<code>\1\2</code>", str(Markup.escape(text))))


def _heat_class(score: float) -> str:
    """Name the CSS class that shades a cell with this score of 0 to 1."""
    return f"heat-{min(int(score * _HEAT_STEPS), _HEAT_STEPS - 1)}"


def _along_axis(value: float, scale: float) -> str:
    """Give a value's position on an axis from 0 to `scale`, as an SVG length."""
    return f"{100 * value / scale:.2f}%"


def _printable_value(value: object) -> object:
    """Spell out the control characters in any text that a template prints."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_text else value


def _read_together(paths: Sequence[Path]) -> Markup:
    return Markup("\n".join(path.read_text(encoding="utf-8") for path in paths))


def _policy_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
