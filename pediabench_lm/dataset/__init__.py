"""The questions: finding, reading and converting the workbooks, and making prompts from them."""
