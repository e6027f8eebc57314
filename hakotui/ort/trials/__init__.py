"""A trial: its events, the state that they add up to, its folder and its steps."""
