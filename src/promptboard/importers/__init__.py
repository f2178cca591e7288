"""Write the suites of other tools as prompts and cases."""
