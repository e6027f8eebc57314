"""The reading view: a dialogue as a script, alone or beside another."""
