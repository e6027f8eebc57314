"""The parts of the conversation screen."""
