"""Model-written text in many scripts, and each preset trained on it."""

import random
import sys
from functools import cache
from pathlib import Path

from tests.runtimes.programs import run
from tests.support.exports import TEXT as ENGLISH
from tests.support.hub import REAL_VARIABLES
from tests.support.recipes import trained_on
from tokstudio.analysis.probes import PROBES

PASSAGES = (
    "The ferry doesn't leave before 7:45, and we'll need 1,250 tickets. I'M SURE they've 2048.",
    "Die Fähre legt um 7.45 Uhr ab. Größere Straßen führen nach Köln, 123456 Meter weit.",
    "L'été dernier, où étiez-vous ? « À Besançon », répondit l’aîné, le cœur léger.",
    "Łódź płynie wzdłuż brzegu. Příliš úzká řeka. İskelede ışıklar yanıyor, Iğdır'a 12 km.",
    "Chiếc phà rời bến lúc bảy giờ. Chie\u0302\u0301c pha\u0300 đa\u0303 đi.",
    "Паром отходит в 7:45, и нам нужно ещё 1250 билетов. Ґанок її будинку.",
    "Το πλοίο φεύγει στις επτά. Ο δρόμος προς το λιμάνι είναι στενός.",
    "تغادر العَبَّارة الميناء في الساعة ٧:٤٥، ونحتاج إلى ١٢٥٠ تذكرة.",
    "کشتی ساعت ۷ حرکت می\u200cکند و بلیت\u200cها تمام شده\u200cاند.",
    "הַמַּעְבֹּרֶת יוצאת בשבע, וצריך עוד 1250 כרטיסים.",
    "नौका सुबह ७:४५ पर निकलती है। हमें यात्रियों के लिए १२५० टिकट चाहिए।",
    "ফেরি সকাল সাতটায় ছাড়ে। যাত্রীদের জন্য টিকিট দরকার।",
    "படகு காலை ஏழு மணிக்குப் புறப்படுகிறது. ශ්\u200dරී ලංකාවේ වරාය.",
    "เรือข้ามฟากออกจากท่าน้ำเวลาเจ็ดโมง เราต้องการตั๋ว ๑๒๕๐ ใบ",
    "សាឡាង\u200bចេញ\u200bនៅ\u200bម៉ោង\u200bប្រាំពីរ။ ကူးတို့သည် နံနက်တွင် ထွက်သည်။",
    "渡轮七点四十五分出发，我们还需要1250张票。港口很远吗？",
    "フェリーは７時４５分に出ます。切符があと1250枚ひつようです。ﾌｪﾘｰ",
    "여객선은 7시 45분에 떠납니다. 표가 1250장 더 필요해요.",
    "ጀልባው በሰባት ሰዓት ይነሳል። ბორანი შვიდზე გადის. Լաստանավը մեկնում է և գալիս։",
    "def load_rows(path):\n\trows = [x**2 for x in range(10000)]\r\n\n    return rows  # ok\n\n\n",
    'const getURL = (id) => `/api/v2/${id}`;\n// TODO: parseHTTPHeader("a_b");\n',
    "⛴\ufe0f 👨\u200d👩\u200d👧 1\ufe0f\u20e3 ½ + x² = Ⅳ… $3.50 — 99% ©2024",
)
#: What a runtime is asked to encode. The probes hold much that training has not seen.
TEXTS = (*PASSAGES, *PROBES, "\n".join(PASSAGES), " " + " ".join(PASSAGES) + " ")


def _sequences(*letters):
    draw = random.Random(0)
    return "".join("".join(draw.choices(letters, k=60)) + "\n" for _ in range(200))


_SEQUENCES = {
    "dna": _sequences(*"ACGT"),
    "protein": _sequences(*"ACDEFGHIKLMNPQRSTVWY"),
    "smiles": _sequences("C", "Cl", "[NH3+]", "=", "(", ")", "1"),
}


def corpus_for(preset):
    return _SEQUENCES.get(preset.split("-")[0], ENGLISH + "\n".join(PASSAGES * 4))


def texts_for(preset):
    return (*TEXTS, *_SEQUENCES.get(preset.split("-")[0], "").split()[:5])


@cache
def trained(preset):
    return trained_on(corpus_for(preset), preset, vocab_size=2000)


@cache
def published(name):
    """The folder of a model's tokenizer files. This process knows only the stand-in Hub."""
    patterns = ["tokenizer*", "special_tokens_map.json", "config.json", "*.jinja", "*.model"]
    patterns += ["vocab.*", "merges.txt"]
    fetch = "from huggingface_hub import snapshot_download\n"
    fetch += f"print(snapshot_download({name!r}, allow_patterns={patterns}))"
    return Path(run(sys.executable, "-c", fetch, env=REAL_VARIABLES).strip())


def expected_ids(tokenizer, texts, *, template=True):
    """What the tokenizers library gives for a `Tokenizer`."""
    return [tokenizer.encode(text, template=template).ids for text in texts]
