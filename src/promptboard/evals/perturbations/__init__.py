"""Seeded variants of a case: those that must keep its answer, and those that should change it."""

from promptboard.evals.perturbations.kind import Kind
from promptboard.evals.perturbations.settings import KINDS, Perturb
from promptboard.evals.perturbations.variants import columns, variants_of

__all__ = ["KINDS", "Kind", "Perturb", "columns", "variants_of"]
