"""What follows from a recipe, and its assembly into a tokenizer."""
