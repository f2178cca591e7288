"""The dashboard of ``promptboard ui``: pages over the store, made of the report's views."""
