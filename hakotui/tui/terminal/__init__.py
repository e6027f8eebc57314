"""What leans on the terminal or on Textual's internals."""
