"""From a source to text: listing its files, opening, unpacking and decoding them."""
