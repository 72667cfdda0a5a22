"""Published tokenizers, extended with the Russian or the Greek lines of a corpus.

python -m tests.benchmarks.extending CORPUS [--add 8000] [--tokenizers NAME...]

Every tenth passage is held out, and any line of it that also occurs in the training text is
dropped. Tokens are counted by the library.
"""

import argparse
import re
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

from tests.benchmarks.harness import head, machine, measure, print_table

TOKENIZERS = ["openai-community/gpt2", "FacebookAI/roberta-base", "google-bert/bert-base-cased"]
#: A language's letters, and those that give away a neighbour in the same script.
LANGUAGES = {"Russian": ("[а-яё]", "[іїєґўјљњћ]"), "Greek": ("[ά-ώ]", r"(?!)")}
PASSAGE_LINES = 100


def extend(name, path, add):
    import tokstudio

    return tokstudio.extend(name, path, add, documents="line", cache=False).trained


def split(corpus, language, folder):
    letters, foreign = map(re.compile, LANGUAGES[language])
    parts = [], []
    with corpus.open(encoding="utf-8", newline="\n") as source:
        lines = (line for line in source if len(letters.findall(line)) > 0.4 * len(line))
        for index, line in enumerate(line for line in lines if not foreign.search(line)):
            parts[index // PASSAGE_LINES % 10 == 9].append(line)
    training = Path(folder, f"{language}.txt")
    training.write_bytes("".join(parts[0]).encode())
    return training, sorted(set(parts[1]) - set(parts[0]))


def count(subject, texts):
    return sum(map(len, subject.tokenizer.encode_batch_fast(texts, add_special_tokens=False)))


def rows(corpus, names, add, folder):
    import tokstudio

    english = list(topics.values())
    for language in LANGUAGES:
        training, held_out = split(corpus, language, folder)
        if not held_out:
            continue
        for name in names:
            small = name, head(training, 20_000, folder), 100
            run = measure(extend, name, training, add, warm_up=small)
            subjects = tokstudio.open_tokenizer(name), run.result
            before, after = (count(subject, held_out) for subject in subjects)
            general = count(subjects[1], english) / count(subjects[0], english)
            changes = f"{after / before - 1:+.1%}", f"{general - 1:+.1%}"
            yield (
                name,
                language,
                training.stat().st_size / 1e6,
                before,
                after,
                *changes,
                run.seconds,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--add", type=int, default=8000)
    parser.add_argument("--tokenizers", nargs="+", default=TOKENIZERS)
    given = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            f"Held-out tokens before and after adding {given.add:,}",
            ["Tokenizer", "Language", "MB", "Before", "After", "Change", "English", "Seconds"],
            rows(given.corpus, given.tokenizers, given.add, folder),
        )


if __name__ == "__main__":
    main()
