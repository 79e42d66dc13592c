"""What the owner entered: marks, edits, interest from visits, and the export. No I/O."""
