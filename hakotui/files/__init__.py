"""Reading files as people save them, and storing our own safely. Knows no HAKONIWA layout."""
