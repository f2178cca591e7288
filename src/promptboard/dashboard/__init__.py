"""The dashboard of ``promptboard ui``: pages over the store, built from the reports' blocks."""
