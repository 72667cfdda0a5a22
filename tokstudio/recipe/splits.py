"""The split patterns of the presets, in the regex dialect of the tokenizers library."""

#: GPT-4's split, except that a combining mark, or a joiner inside a word, stays in its word.
WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
    r"|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}\x{200C}\x{200D}]+"
    r"|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+"
    r"|\s+(?!\S)"
    r"|\s+"
)

#: Cuts only at digit groups and line ends, so that a superword can span spaces.
SUPERWORDS = r"\p{N}{1,3}|[^\p{N}\r\n]+[\r\n]*|[\r\n]+"

#: Within WordPiece's usual limit of 100, and in step with the segments of a long document.
LONGEST_RUN = 90


def long_runs(longest: int = LONGEST_RUN) -> str:
    """Cuts what is too long for WordPiece, if possible not before a mark or a joiner."""
    clean = rf"[\s\S]{{{longest - longest // 5},{longest}}}(?![\p{{M}}\u200C\u200D])"
    return rf"{clean}|[\s\S]{{{longest}}}"


#: One piece for each bracket atom, two-letter halogen and two-digit ring; else one a character.
SMILES = r"\[[^\]]+\]|Br|Cl|%[0-9]{2}|\S"
