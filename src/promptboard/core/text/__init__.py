"""Words, sentences and numbers in English and Chinese, by rules and with no model."""
