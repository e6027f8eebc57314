"""Language models: embeddings, and clients for chat and embedding servers."""
