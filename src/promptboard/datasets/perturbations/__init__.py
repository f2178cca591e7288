"""Seeded variants of a case: those that must keep its answer, and those that should change it."""

from promptboard.datasets.perturbations.settings import (
    KINDS,
    SURFACE_KINDS,
    Perturb,
    perturb_to_json,
    writer_of,
)
from promptboard.datasets.perturbations.variants import texts_of, variants_of

__all__ = ["KINDS", "SURFACE_KINDS", "Perturb", "perturb_to_json", "texts_of", "variants_of", "writer_of"]
