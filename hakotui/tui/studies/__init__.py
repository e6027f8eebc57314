"""ORT studies: building a plan, watching it run, and rating its replies blind."""
