"""Reading a corpus on the workers of a Dask cluster, for counting and for encoding."""
