"""Taking a tokenizer out: to a folder, to the Hub, or in another format."""
