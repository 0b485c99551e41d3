"""Find or download the workbooks, repair their layout and convert them."""
