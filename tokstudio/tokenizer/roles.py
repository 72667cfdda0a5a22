"""What a special token can be for, and the names that usually go with each role."""

from collections.abc import Container
from typing import Literal, get_args

Role = Literal["unk", "pad", "bos", "eos", "cls", "sep", "mask"]
ROLES: tuple[Role, ...] = get_args(Role)

END_OF_TURN = "<|im_end|>"
#: The config's key for the token that ends a document, where the eos token ends a turn instead.
DOCUMENT_END = "eod_token"

#: The roles that model classes supply, each family known by the token that is its key.
_CONVENTIONS: dict[str, dict[Role, str]] = {
    "[CLS]": {"unk": "[UNK]", "pad": "[PAD]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"},
    "<mask>": {
        "unk": "<unk>",
        "pad": "<pad>",
        "bos": "<s>",
        "eos": "</s>",
        "cls": "<s>",
        "sep": "</s>",
        "mask": "<mask>",
    },
    "</s>": {"unk": "<unk>", "pad": "<pad>", "bos": "<s>", "eos": "</s>"},
    "<|endoftext|>": {"unk": "<|endoftext|>", "bos": "<|endoftext|>", "eos": "<|endoftext|>"},
}
#: The names that tokens of each role usually have. The first is the one we give a new token.
USUAL_NAMES: dict[Role, tuple[str, ...]] = {
    "unk": ("[UNK]", "<unk>", "<|unk|>"),
    "pad": ("[PAD]", "<pad>", "<|pad|>"),
    "bos": ("<s>", "[BOS]", "<bos>", "<|begin_of_text|>", "<|startoftext|>"),
    "eos": ("</s>", "[EOS]", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
    "mask": ("[MASK]", "<mask>"),
}


def usual_role(text: str) -> Role | None:
    """The role that a token's name suggests."""
    name = text.lower()
    return next((role for role in ROLES if name in map(str.lower, USUAL_NAMES[role])), None)


def conventional_roles(added: Container[str]) -> dict[Role, str]:
    family = next((roles for key, roles in _CONVENTIONS.items() if key in added), {})
    return {role: token for role, token in family.items() if token in added}
