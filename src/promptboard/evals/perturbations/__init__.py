"""Seeded variants of a case: those that must keep its answer, and those that should change it."""

from promptboard.evals.perturbations.settings import KINDS, Perturb
from promptboard.evals.perturbations.variants import variants_of

__all__ = ["KINDS", "Perturb", "variants_of"]
