"""Standing between a runner and its servers, and writing down what passes."""
