import pytest

from epistemic.model.status import status_of

KNOWN = {
    "supported": [
        "supported", "SUPPORTED", "Supported (small cups only).", "strongly supported", "well-supported",
        "**Supported**", "✅ Supported", "`supported`", "[supported]", "supported — see N07",
        "Supported by E01; not refuted", "supported, with caveats", "hypothesis → supported",
        "~~refuted~~ supported", "- supported", "supported (partially replicated)", "已支持",
        "支持（仅小杯）", "已支持 (supported)", "Suportada.", "supported_by_experiment", "<b>supported</b>",
        ":white_check_mark: supported", "supported for a/b tests", "supported but untested at scale",
        "supported (was hypothesis → testing)",
    ],
    "refuted": [
        "Refuted-as-written", "REFUTED (2026-06-29)", "refuted: leaks", "refuted hypothesis", "已证伪",
        "refutada", "supported -> refuted", "supported (May) → refuted (June)", "refuted at 0.5 → 0.7",
        "2026-06-29: refuted",
    ],
    "superseded": ["superseded by C09", "Superseded → C09"],
    "hypothesis": ["working hypothesis", "Hipótese", "hipotese", "假设", "hypothesis (untested)"],
    "testing": ["testing", "测试中", "em teste"],
    "untested": ["untested", "未测试", "não testada"],
    "weakened": ["weakened", "enfraquecida", "已削弱"],
}  # fmt: skip
OWN_WORDS = {
    "VERIFIED": "verified",
    "not supported": "not supported",
    "Not supported (N07).": "not supported",
    "unsupported": "unsupported",
    "partially supported": "partially supported",
    "Partially-refuted": "partially-refuted",
    "supported in part": "supported in part",
    "supported (partially)": "supported (partially)",
    "supported, in part": "supported, in part",
    "supported?": "supported?",
    "supported or refuted": "supported or refuted",
    "hypothesis | supported | refuted": "hypothesis | supported | refuted",
    "no longer supported": "no longer supported",
    "hypothesis refuted": "hypothesis refuted",
    "supported then refuted": "supported then refuted",
    "不支持": "不支持",
    "部分支持": "部分支持",
    "não suportada": "não suportada",
    "✅": "✅",
    "": None,
    "—": None,
}


@pytest.mark.parametrize(("status", "text"), [(k, text) for k, texts in KNOWN.items() for text in texts])
def test_the_known_word_is_found(status, text):
    assert status_of(text) == status


@pytest.mark.parametrize(("text", "status"), OWN_WORDS.items())
def test_a_negated_hedged_or_unknown_status_keeps_its_words(text, status):
    assert status_of(text) == status
