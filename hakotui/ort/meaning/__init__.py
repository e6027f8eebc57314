"""The meaning judge: whether a reply says the anchor again, in any words."""
