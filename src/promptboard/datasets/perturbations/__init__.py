"""Seeded variants of a case: those that must keep its answer, and those that should change it."""

from promptboard.datasets.perturbations.settings import KINDS, Perturb, perturb_to_json
from promptboard.datasets.perturbations.variants import variants_of

__all__ = ["KINDS", "Perturb", "perturb_to_json", "variants_of"]
