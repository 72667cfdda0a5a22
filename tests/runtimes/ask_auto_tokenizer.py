"""The ids that this environment's AutoTokenizer gives for each folder."""

import json
import sys

from transformers import AutoTokenizer

answers = {
    name: {"ids": AutoTokenizer.from_pretrained(folder)(texts)["input_ids"]}
    for name, (folder, texts) in json.load(sys.stdin).items()
}
json.dump({"answers": answers}, sys.stdout)
