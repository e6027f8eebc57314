"""What the turn list and the reading view share: the cursor, search, notes and a turn in full."""
