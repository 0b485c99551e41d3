"""What every other folder builds on: records, conditions, messages, files, workbooks and text."""
