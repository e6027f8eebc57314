"""One run's verdict and figures."""
