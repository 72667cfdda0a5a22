"""What this environment's AutoTokenizer makes of each folder. It runs without tokstudio."""

import json
import sys

import transformers

ROLES = ("unk", "pad", "bos", "eos", "cls", "sep", "mask")
MESSAGES = [
    {"role": "user", "content": "What is a name?"},
    {"role": "assistant", "content": None, "tool_calls": [{"name": "find", "arguments": {"a": 1}}]},
    {"role": "tool", "content": "Found."},
    {"role": "assistant", "content": "An identifier."},
]


def describe(folder, texts):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(texts)["input_ids"]
    chat = tokenizer.chat_template and tokenizer.apply_chat_template(
        MESSAGES, [{"name": "find"}], return_dict=True, return_assistant_tokens_mask=True
    )
    return {
        "ids": ids,
        "decoded": [tokenizer.decode(each) for each in ids],
        "without_special": [tokenizer.decode(each, skip_special_tokens=True) for each in ids],
        "pair": dict(tokenizer(*texts[:2])),
        "padded": tokenizer.pad_token and dict(tokenizer(texts[:3], padding=True)),
        "roles": {role: getattr(tokenizer, f"{role}_token") for role in ROLES},
        "special": sorted(tokenizer.all_special_tokens),
        "size": len(tokenizer),
        "max_length": tokenizer.model_max_length,
        "chat": chat and dict(chat),
    }


if __name__ == "__main__":
    answers = {name: describe(*case) for name, case in json.load(sys.stdin).items()}
    json.dump({"version": transformers.__version__, "answers": answers}, sys.stdout)
