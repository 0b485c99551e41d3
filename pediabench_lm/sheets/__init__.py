"""Users' sheets of replies: the authors' submission workbook and our template, in any format."""
