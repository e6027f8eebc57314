"""What every screen runs in: the app, the terminal driver, keys, help and dialogs."""
