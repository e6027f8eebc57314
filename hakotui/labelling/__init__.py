"""What people say of turns and replies."""
