"""A Scorecard as terminal text, JSON, Markdown, a workbook and a page. No arithmetic."""
