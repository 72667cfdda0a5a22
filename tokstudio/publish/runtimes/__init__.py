"""Where a tokenizer runs: one table, and what is known of each program in it."""
