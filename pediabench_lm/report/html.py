"""What every page shares: one offline file in two languages, whose data can never run as code.

A page's template extends base.html, and imports its tables and charts from parts.html.
"""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import printable
from pediabench_lm.report import figures, paper_scale, wording
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.score_tables import GROUPED_TYPES, group_view
from pediabench_lm.scoring.caveats import missing_counts

TEMPLATES = Path(__file__).parent / "templates"

_HEAT_STEPS = 10


def render_page(
    template: Path, *, styles: Sequence[Path] = (), scripts: Sequence[Path] = (), **context: object
) -> str:
    """The shared stylesheet and script and the given ones are inlined, and nothing else may run.

    The policy also refuses style attributes and event handlers: use classes and SVG attributes.
    """
    style = _joined([TEMPLATES / "base.css", TEMPLATES / "charts.css", *styles])
    script = _joined([TEMPLATES / "base.js", *scripts])
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _environment(template.parent).get_template(template.name)
    return page.render(context, style=style, script=script, policy=policy)


def bilingual(text: Cell) -> Markup:
    """Both languages, of which the stylesheet shows one. A lone string is the same in both."""
    english = printable(str(getattr(text, "english", text)))
    chinese = printable(getattr(text, "chinese", english))
    if english == chinese:
        return Markup.escape(english)
    return Markup('<span class="en">{}</span><span class="zh">{}</span>').format(english, chinese)


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        optimized=False,  # a page is rendered once, so it would cost more than it saves
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        Message=Message,
        show=bilingual,
        say=lambda code, **values: bilingual(Message(code, **values)),
        wording=wording,
        paper_scale=paper_scale,
        group_view=group_view,
        missing_counts=missing_counts,
        QuestionType=QuestionType,
        GROUPED_TYPES=GROUPED_TYPES,
    )
    environment.filters.update(
        percent=figures.percent,
        percent_span=figures.percent_span,
        total=figures.total,
        total_span=figures.total_span,
        thousands=figures.count,
        points=figures.points,
        points_of=figures.points_of,
        heat=lambda score: f"heat-{min(int(score * _HEAT_STEPS), _HEAT_STEPS - 1)}",
        along=lambda value, scale: f"{100 * value / scale:.2f}%",
    )
    return environment


def _inert(value: object) -> object:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_text else value


def _joined(paths: Sequence[Path]) -> Markup:
    return Markup("\n".join(path.read_text(encoding="utf-8") for path in paths))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
