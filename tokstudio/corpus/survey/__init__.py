"""A quick look at a corpus. The window imports only `facts`."""
