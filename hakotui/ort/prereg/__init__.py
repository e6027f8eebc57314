"""The preregistration (事前登録): what is fixed before the draw."""
