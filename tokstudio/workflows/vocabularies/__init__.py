"""Opening a tokenizer that has no tokenizer.json, from the files of its vocabulary."""
