"""The base of the turn list and the reading view: `BaseTurnScreen`, and what its keys open."""
