"""The licence and the languages of a model card, and the names that the Hub takes for them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches

from tokstudio.recipe.options import Options, option
from tokstudio.recipe.problems import Problem, set_it

#: The Hub's ids, the usual ones first. It offers no way to ask for them.
LICENCES = """
    apache-2.0 mit cc-by-4.0 cc-by-sa-4.0 cc-by-nc-4.0 cc0-1.0 other
    afl-3.0 agpl-3.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m
    bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause
    bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-nc-2.0 cc-by-nc-3.0
    cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0
    cc-by-sa-3.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m
    deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2
    fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 grok2-community h-research
    intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3
    llama4 lppl-1.3c mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openmdw-1.0 openmdw-1.1 openrail
    openrail++ osl-3.0 pddl postgresql unknown unlicense wtfpl zlib
""".split()  # noqa: SIM905
#: What the Hub takes beside ISO 639.
_SPECIAL_LANGUAGES = {"multilingual": "Many languages", "code": "Source code"}
_TAG = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z0-9]{2,8})+")


class Card(Options):
    """Facts for the model card."""

    license: str = option(
        "",
        "Licence",
        "The terms on which others may use it. For one that is not listed, pick other.",
        choices={"": "Not stated"} | {name: name for name in LICENCES},
    )
    languages: tuple[str, ...] = option((), "Languages", "ISO 639 codes, such as en or hi.")

    def metadata(self) -> dict[str, object]:
        """In the Hub's spelling: `MIT` is `mit`, and `zh-CN` is `zh`, with the whole tag apart."""
        codes = [language_code(each) or each for each in self.languages]
        tags = [each for each in self.languages if _TAG.fullmatch(each) and language_code(each)]
        return {
            "license": _licence_id(self.license) or self.license,
            "language": list(dict.fromkeys(codes)),
            "language_bcp47": [tag.replace("_", "-") for tag in tags],
        }


def language_code(name: str) -> str:
    """The ISO 639 code that a code, a tag such as `pt-BR` or an English name means; else ""."""
    from iso639 import Lang, is_language

    tag = _TAG.fullmatch(name)
    code = (tag[1] if tag else name).lower()
    if code in _SPECIAL_LANGUAGES or (len(code) <= 3 and is_language(code)):
        return code
    language = next((Lang(each) for each in (name, name.title()) if is_language(each)), None)
    return language.pt1 or language.pt3 or language.pt5 if language else ""


def common_languages() -> dict[str, str]:
    """The name of each language that has a code of two letters, by that code."""
    from iso639 import iter_langs

    return _SPECIAL_LANGUAGES | {each.pt1: each.name for each in iter_langs() if each.pt1}


def card_problems(card: Card, *, as_written: bool = False) -> Iterator[Problem]:
    """What the Hub would reject: in `card.metadata()`, or else in the values `as_written`.

    A folder on disk may state anything, so none of these blocks a training.
    """
    licence, meant = card.license, _licence_id(card.license)
    if licence and (licence not in LICENCES if as_written else not meant):
        near = meant or (get_close_matches(licence.lower(), LICENCES, 1, 0.8) or ["other"])[0]
        message = f"The Hub has no licence {licence!r}."
        yield set_it("card.license", message, f"Use {near}", near, blocks=False)
    for language in card.languages:
        code = language_code(language)
        if code != language if as_written else not code:
            message = f"{language!r} is not an ISO 639 code, such as en or hi, as the Hub needs."
            fixed = [code if each == language else each for each in card.languages]
            label = f"Use {code}" if code else "Remove it"
            yield set_it("card.languages", message, label, list(filter(None, fixed)), blocks=False)


def _licence_id(name: str) -> str:
    spelled = "-".join(name.lower().split())
    return spelled if spelled in LICENCES else ""
