"""The results table as LaTeX, for pdfLaTeX and XeLaTeX."""

import re
import unicodedata
from collections.abc import Iterator

from rich.cells import cell_len

from pediabench_lm.comparison.results import Results, Shown
from pediabench_lm.core.messages import Language
from pediabench_lm.report.grid import Cell, in_language, one_line

# How to write the characters that LaTeX would read as markup, or draw as something else.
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
# Where a long name may wrap, once it is escaped.
_BREAK_AFTER = re.compile(r"/|\\_|\{\]\}(?:\\fi\{\})?|[A-Za-z0-9]{20}")
_WIDEST_NAME = 28  # in characters; a longer one wraps
# pdfLaTeX has no \Umathchar, and needs CJKutf8. The other engines set Chinese by themselves.
_ONLY_PDFLATEX = r"\ifdefined\Umathchar\else{}\fi"
# A cell: a score, with its interval in small type below it.
_SCORE_MACRO = (
    r"\def\score#1#2{\begin{tabular}[t]{@{}c@{}}#1\\[-2pt]{\scriptsize #2}\\[2pt]\end{tabular}}"
)


def results_latex(results: Results, language: Language) -> str:
    """Write the table as a float to \\input. It shrinks to fit the page, with all its caveats."""
    names = [in_language(row.name, language) for block in results.blocks for row in block.rows]
    wraps_names = max(map(cell_len, names)) > _WIDEST_NAME
    first_column = "p{4.6cm}" if wraps_names else "l"
    notes = [_QUOTED.sub(r"“\1”", in_language(note, language)) for note in results.notes]
    body = [
        rf"\caption[{results.short_title}]{{{_text(results.title, language)}}}",
        rf"\label{{tab:pediabench{'' if language == 'en' else '-zh'}}}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        _SCORE_MACRO,
        r"\resizebox*{!}{\ifdim\totalheight>.9\textheight.9\textheight\else\totalheight\fi}{%",
        r"\begin{minipage}{\linewidth}\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{first_column}{'c' * (len(results.header) - 1)}@{{}}}}",
        r"\toprule",
        *_table_lines(results, language, wraps_names),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright\scriptsize",
        *(_text(note, language) + r"\par" for note in notes),
        r"\end{minipage}}",
    ]
    needs = [r"% Needs \usepackage{booktabs,graphicx}."]
    if _CHINESE.search("".join(body)):
        needs.append(r"% For its Chinese: \usepackage{CJKutf8} in pdfLaTeX, or else ctex.")
        begin, end = r"\begin{CJK}{UTF8}{gbsn}", r"\end{CJK}"
        body = [_ONLY_PDFLATEX.replace("{}", begin), *body, _ONLY_PDFLATEX.replace("{}", end)]
    return "\n".join([*needs, r"\begin{table*}", *body, r"\end{table*}", ""])


def _table_lines(results: Results, language: Language, wraps_names: bool) -> Iterator[str]:
    yield " & ".join(_text(name, language) for name in results.header) + r" \\"
    for block in results.blocks:
        yield r"\midrule"
        if block.heading:
            span, heading = len(results.header), _text(block.heading, language)
            yield rf"\multicolumn{{{span}}}{{@{{}}l}}{{\bfseries {heading}}} \\"
        for row in block.rows:
            name = _text(row.name, language)
            if wraps_names:
                name = r"\raggedright " + _BREAK_AFTER.sub(r"\g<0>\\allowbreak{}", name)
            cells = [_score_cell(cell, language) for cell in results.cells_of(row)]
            yield " & ".join([name, *cells]) + r" \tabularnewline"


def _score_cell(cell: Shown, language: Language) -> str:
    figure = re.sub("^-", "$-$", _text(cell.text, language))
    if cell.is_bold:
        figure = rf"\textbf{{{figure}}}"
    if not cell.span:
        return figure
    span = cell.span.replace("-", "$-$").replace("–", "--")
    return rf"\score{{{figure}}}{{{span}}}"


def _text(cell: Cell, language: Language) -> str:
    """Escape a text, so that LaTeX prints it as it is."""
    line = unicodedata.normalize("NFC", one_line(in_language(cell, language)))
    # "{}" between hyphens or apostrophes stops LaTeX from joining them into one character.
    return re.sub("--+|''+|.", lambda match: "{}".join(map(_character, match[0])), line)


def _character(character: str) -> str:
    """Write one character. One that the fonts lack is shown by its code."""
    if character in _SPELLED or _LATIN.match(character):
        return _SPELLED.get(character, character)
    code = f"{{[}}U+{ord(character):04X}{{]}}"
    if not _CHINESE.match(character):
        return code
    in_gbsn = character.encode("gb2312", "ignore")
    return character if in_gbsn else rf"\ifdefined\Umathchar {character}\else{code}\fi{{}}"
