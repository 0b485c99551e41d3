"""Users' sheets, in any format: of replies, and of their own questions."""
