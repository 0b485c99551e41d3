"""The results table as LaTeX, for pdfLaTeX and XeLaTeX."""

import re
import unicodedata

from rich.cells import cell_len

from pediabench_lm.comparison.results import Result, Results
from pediabench_lm.core.messages import Language
from pediabench_lm.report.grid import Cell, in_language, one_line

_SPELLED = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # else a line break's options
    **{character: rf"\texttt{{\char{ord(character)}}}" for character in '"`^~'},
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "{--}",
    "—": "{---}",
    "“": "{``}",
    "”": "{''}",
    "·": r"$\cdot$",
    "†": r"$^\dagger$",
}


_LATIN = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ…]")  # what LaTeX's default fonts have


_CHINESE = re.compile("[\u3000-\u303f\u4e00-\u9fff\uff01-\uff5e]")


_QUOTED = re.compile('"([^"]*)"')


_BREAK_AFTER = re.compile(r"/|\\_|\{\]\}(?:\\fi\{\})?|[A-Za-z0-9]{20}")


_WIDEST_NAME = 28  # in characters; a longer one wraps


# pdfLaTeX has no \Umathchar, and needs CJKutf8. The other engines set Chinese by themselves.
_ONLY_PDFLATEX = r"\ifdefined\Umathchar\else{}\fi"


_CELL = r"\def\score#1#2{\begin{tabular}[t]{@{}c@{}}#1\\[-2pt]{\scriptsize #2}\\[2pt]\end{tabular}}"


def results_latex(results: Results, language: Language) -> str:
    """A float to \\input. It shrinks to fit the page, so that its caveats are never cut off."""

    def text(cell: Cell) -> str:
        return escape(in_language(cell, language))

    def shown(cell: Result) -> str:
        figure = text(cell.text)
        figure = rf"\textbf{{{figure}}}" if cell.standing == "highest" else figure
        return rf"\score{{{figure}}}{{{cell.span.replace('–', '--')}}}" if cell.span else figure

    names = [in_language(row.name, language) for block in results.blocks for row in block.rows]
    first = "p{4.6cm}" if max(map(cell_len, names)) > _WIDEST_NAME else "l"
    lines = [r"\toprule", " & ".join(map(text, results.header)) + r" \\"]
    for block in results.blocks:
        lines.append(r"\midrule")
        if block.heading:
            span = len(results.header)
            lines.append(rf"\multicolumn{{{span}}}{{@{{}}l}}{{\bfseries {text(block.heading)}}} \\")
        for row in block.rows:
            name = r"\raggedright " + _BREAK_AFTER.sub(r"\g<0>\\allowbreak{}", text(row.name))
            cells = [text(row.name) if first == "l" else name, *map(shown, row.cells.values())]
            lines.append(" & ".join(cells) + r" \tabularnewline")
    body = [
        rf"\caption[PediaBench]{{{text(results.title)}}}",
        rf"\label{{tab:pediabench{'' if language == 'en' else '-zh'}}}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        _CELL,
        r"\resizebox*{!}{\ifdim\totalheight>.9\textheight.9\textheight\else\totalheight\fi}{%",
        r"\begin{minipage}{\linewidth}\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{first}{'c' * len(results.measures)}@{{}}}}",
        *lines,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright\scriptsize",
        *(text(_QUOTED.sub(r"“\1”", in_language(n, language))) + r"\par" for n in results.notes),
        r"\end{minipage}}",
    ]
    needs = [r"% Needs \usepackage{booktabs,graphicx}."]
    if _CHINESE.search("".join(body)):
        needs.append(r"% For its Chinese: \usepackage{CJKutf8} in pdfLaTeX, or else ctex.")
        begin, end = r"\begin{CJK}{UTF8}{gbsn}", r"\end{CJK}"
        body = [_ONLY_PDFLATEX.replace("{}", begin), *body, _ONLY_PDFLATEX.replace("{}", end)]
    return "\n".join([*needs, r"\begin{table*}", *body, r"\end{table*}", ""])


def escape(text: str) -> str:
    """Text that stays text. A character that the fonts lack is shown by its code."""
    line = unicodedata.normalize("NFC", one_line(text))
    return re.sub("--+|''+|.", lambda match: "{}".join(map(_character, match[0])), line)


def _character(character: str) -> str:
    if character in _SPELLED or _LATIN.match(character):
        return _SPELLED.get(character, character)
    code = f"{{[}}U+{ord(character):04X}{{]}}"
    if not _CHINESE.match(character):
        return code
    in_gbsn = character.encode("gb2312", "ignore")
    return character if in_gbsn else rf"\ifdefined\Umathchar {character}\else{code}\fi{{}}"
