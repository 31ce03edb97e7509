"""Whether a narrative names a condition that the asker did not."""

import re

from ...core.text import HAN
from ...core.vocabulary import fold, standard_vocabulary
from ...evidence.terms import specific_names

# A faithful rewording may reach for these, and naming a symptom gives no diagnosis away.
_SYMPTOMS = frozenset(
    "pain ache headache fever cough nausea vomiting dizziness fatigue weakness swelling itching "
    "bleeding rash numbness tingling diarrhea diarrhoea constipation bloating discomfort "
    "palpitations seizure lesion discharge 发热 发烧 疼痛 头痛 头晕 咳嗽 恶心 呕吐 乏力 腹痛 腹泻 腹胀 "
    "胃痛 便秘 瘙痒 水肿 出血 胸闷 心悸 麻木".split()
)
_LAY_NAMES = {
    "hypertension": ("blood pressure", "bp"),
    "diabetes": ("sugar",),
    "高血压": ("血压高", "血压偏高"),
    "糖尿病": ("血糖高",),
}
_STEM = 6
# No list holds every diagnosis.
_SHAPED_LIKE_A_DIAGNOSIS = re.compile(
    r"\b(?!(?:the|this|any|an?|no|of|and|or)\b)\w+ (?:disease|disorder|syndrome|deficiency|dysfunction"
    r"|infection|inflammation|injury|strain|sprain|tear|imbalance|reaction|compression)\b"
    rf"|(?:(?![的有患者儿是为此该种个])[{HAN}]){{2}}(?:(?<![疾生看治发毛])病(?![情人史因])|症(?!状)|[炎癌瘤征])"
)
# Named by nobody, these are invented. A term of another form may be a clinician's word for a symptom.
_DISEASE = re.compile(
    r"(?:itis|osis|oma|opathy|disease|syndrome|diabetes|stroke|cancer|asthma|tension|pneumonia|ulcer|epilepsy)$"
    r"|..[病炎癌瘤]$|高血压|脑梗|心梗|哮喘|癫痫"
)
_GENERIC_ENDING = re.compile(r" (?:disease|disorder)$|[病症]$")
# Whatever a physician says that it is counts as a diagnosis, in lay words too: "a pinched nerve".
_CONCLUDED = re.compile(
    r"\b(?:(?:this|it|that|cause) (?:is|may be|could be|seems to be)|(?:looks|sounds) like|due to|caused by"
    r"|suffering (?:from|with)|you (?:may |might |probably |seem to )?have)"
    r" (?:most |very )?(?:likely |probably )?(?:an? )?([a-z]{4,}(?: [a-z]{4,}){0,2})"
    r"(?=[.,;]|$| (?:and|or|in|of)\b)"
    rf"|(?:考虑[是为]|诊断[是为]|可能是|应该是|属于)([{HAN}]{{2,6}}?)(?=[。，；]|引起|导致|所致)"
)


def conclusions_given_away(text: str, asked: str, advice: str) -> list[str]:
    folded, asked, advice = fold(text), fold(asked), fold(advice)
    concluded = ["".join(groups) for groups in _CONCLUDED.findall(advice)]
    unheard_of = [name for name in concluded if name in folded and not _touches(asked, name)]
    listed = [term.text for term in standard_vocabulary().find(text) if term.kind == "conditions"]
    return [
        name
        for name in dict.fromkeys(listed + _SHAPED_LIKE_A_DIAGNOSIS.findall(folded) + unheard_of)
        if len(name) > 1
        and not is_symptom(name)
        and (name in advice or _DISEASE.search(name) or (name in listed and _mentions(advice, name)))
        and not _mentions(asked, _GENERIC_ENDING.sub("", name))
        and not any(lay in asked for lay in _LAY_NAMES.get(name, ()))
    ]


def is_symptom(name: str) -> bool:
    return bool({name, name.removesuffix("s")} & _SYMPTOMS)


def names_a_disease(text: str) -> bool:
    listed = [term.text for term in standard_vocabulary().find(text) if term.kind == "conditions"]
    # The glossary knows short names, such as 乙肝 for hepatitis B.
    return any(map(_DISEASE.search, listed + " ".join(specific_names(text)).split()))


def _touches(text: str, term: str) -> bool:
    """A lay diagnosis often holds the site, which the asker names too, so its first word decides."""
    return _mentions(text, term.split()[0]) if term.isascii() else term[:2] in text


def _mentions(text: str, term: str) -> bool:
    """Endings may differ: an asker who is "diabetic" has mentioned diabetes."""
    return all(word.removesuffix("s")[:_STEM] in text for word in term.split())
