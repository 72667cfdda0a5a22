"""The frozen settings of a tokenizer, their rules, and their assembly."""
