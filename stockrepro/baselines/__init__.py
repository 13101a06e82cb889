"""The rules that a model has to beat."""
