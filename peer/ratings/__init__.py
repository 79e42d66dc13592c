"""The owner's side: what they entered, the catalog, imports and interest from behaviour."""
