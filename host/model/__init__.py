"""A fitted model, and its file."""

from rcaam.model.model import Model, Results

__all__ = ["Model", "Results"]
