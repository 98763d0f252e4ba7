"""The sheets on which people write verdicts, and the way from their lines back to the rows."""
