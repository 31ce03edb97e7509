"""Whether a restatement keeps the tests that its source names by abbreviation."""

import re

# What each may be spelt out as. Matching initials is not enough: a model makes up words to fit them.
_SPELT_OUT = {
    "ana": "anti-?nuclear",
    "cbc": "blood (?:cell )?count",
    "crp": "c.reactive",
    "ct": "tomograph",
    "ecg": "electrocardio|ekg|心电图",
    "eeg": "electroencephalo|脑电图",
    "emg": "electromyo|肌电图",
    "esr": "sedimentation|血沉",
    "hcg": "chorionic|绒毛膜",
    "inr": "normali[sz]ed ratio",
    "ldl": "low.density|低密度",
    "lft": r"liver(?:\W+\w+){0,4}\W+(?:function|test|panel)|肝功",
    "mri": "magnetic resonance|磁共振|核磁",
    "psa": "prostate.specific|前列腺特异",
    "rft": r"(?:renal|kidney)(?:\W+\w+){0,4}\W+(?:function|test|panel)|肾功",
    "tft": r"thyroid(?:\W+\w+){0,4}\W+(?:function|test|panel)|甲状腺功能|甲功",
    "tsh": "thyroid.stimulating|thyrotropin|促甲状腺",
}


def capitalised(text: str) -> str:
    return re.sub(rf"\b(?:{'|'.join(_SPELT_OUT)})\b", lambda test: test[0].upper(), text)


def abbreviations_absent_from(restated: str, source: str) -> list[str]:
    return [
        test.upper()
        for test in sorted(_SPELT_OUT.keys() & re.findall("[a-z]+", source.lower()))
        if not re.search(f"(?<![a-z]){test}s?(?![a-z])|{_SPELT_OUT[test]}", restated.lower())
    ]
