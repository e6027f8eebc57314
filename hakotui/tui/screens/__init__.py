"""The screens. One opens another by a route."""
