"""Planning, running and rating ORT studies."""
