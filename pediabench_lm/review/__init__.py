"""Clinicians' grades: the sheet that they fill in, and what their grades say of the judge."""
