"""Reading turns as a dialogue: what was said, and the signs that it is going bad."""
