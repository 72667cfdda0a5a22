"""A tokenizer.json and its settings, parsed once. All other code asks this package about it."""
