"""The documents of ORT's trials and studies."""
