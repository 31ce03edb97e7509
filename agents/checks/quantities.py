"""The numbers and units in a text, spelt one way so that two texts can be compared."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_UNIT_SPELLINGS = {
    "mg": "mg mgs milligram milligrams 毫克",
    "mcg": "mcg μg ug microgram micrograms 微克",
    "g": "g gm gms gram grams 克",
    "kg": "kg kgs kilo kilos kilogram kilograms 公斤 千克",
    "jin": "斤",
    "lb": "lb lbs pound pounds 磅",
    "ml": "ml cc milliliter milliliters millilitre millilitres 毫升",
    "l": "l liter liters litre litres 升",
    "iu": "iu unit units 单位 国际单位",
    "mmol": "mmol 毫摩尔",
    "μmol": "μmol umol 微摩尔",
    "ng": "ng",
    "pg": "pg",
    "meq": "meq",
    "mmhg": "mmhg 毫米汞柱",
    "mm": "mm millimeter millimeters millimetre millimetres 毫米",
    "cm": "cm cms centimeter centimeters centimetre centimetres 厘米 公分",
    "%": "% percent",
    "°c": "c °c celsius 摄氏度",
    "°f": "f °f fahrenheit",
    "tablet": "tablet tablets tab tabs pill pills capsule capsules 片 粒",
    "drop": "drop drops 滴",
    "puff": "puff puffs 喷",
    "times": "time times 次",
    "minute": "minute minutes min mins 分钟",
    "hour": "hour hours hourly hr hrs h 小时 钟头",
    "day": "day days 天",
    "week": "week weeks wk wks 周 星期 礼拜",
    "month": "month months mo 月",
    "year": "year years yr yrs yo 年 岁 周岁",
}
_UNITS = {spelling: unit for unit, spellings in _UNIT_SPELLINGS.items() for spelling in spellings.split()}
# Leaving out "three times" or "two days" loses less than leaving out a dose or a result.
_COUNTS = {"times", "minute", "hour", "day", "week", "month", "year", "°c", "°f"}
# These go without saying: "I'm 42", "pressure 150/90".
_UNDERSTOOD = ("year", "mmhg", "%", "°c", "°f")
_DENOMINATORS = {"kg": "kg", "公斤": "kg", "dl": "dl", "ml": "ml", "l": "l", "升": "l", "m2": "m2"}

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "hundred": 100, "thousand": 1000}
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}

# Other ways to state a quantity. A source that uses one supports a restatement that spells it out.
_IMPLIED = {
    r"\b(?:daily|nightly|(?:every|each|per|a) (?:day|night|morning)|od|qd)\b|每[天日晚]|一日": "1 day 1 time",
    r"\b(?:weekly|every \w+day)\b|每周": "1 week 1 time",
    r"\bmonthly\b|每月": "1 month 1 time",
    r"\b(?:bd|bid|1-0-1|morning and (?:night|evening))\b|早晚": "2 times",
    r"\b(?:tds|tid|1-1-1)\b|早中晚": "3 times",
    r"\b(?:yesterday|alternate day)\b|昨天": "1 day",
    r"\b(?:an?|last|past|next|per|every) (?=(minute|hour|day|week|month|year|tablet))": r"1 \1",
    r"\bcouple of (?=(\w+))": r"2 \1",
    r"\bfortnight\b|半个?月": "2 weeks 15 days",
    r"\bday before yesterday\b|前天": "2 days",
    r"\bonce\b": "1 time",
    r"\b(?:type|grade|stage) i\b": "1",
    r"\b(?:type|grade|stage) ii\b": "2",
    r"\b(?:type|grade|stage) iii\b": "3",
    r"\bweek (\d+)": r"\1 weeks",
    r"\bbetween (\d+) and (\d+ ?[a-z]+)": r"\1 to \2",
    r"([\d一两三四五六])[针剂]": r"\1次",
    r"岁半": "6 months",
    r"去年": "1 year",
    r"[一1][年岁]半": "1.5 years 18 months",
    r"\bhalf an hour\b|半个?小时": "30 minutes 0.5 hours",
    r"\bhalf a year\b|半年": "6 months 0.5 years",
    r"\bhalf\b": "0.5",
    r"(?<![\d.])(\d{1,3}) ?(?:[fm]|y/o)\b": r"\1 years",
}
_MULTIPLES = {"once": "1 time", "twice": "2 times", "thrice": "3 times"}

_ENGLISH = "|".join(sorted(_WORD_VALUES, key=len, reverse=True))
_NUMBER = (
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
    rf"|\b(?P<words>(?:{_ENGLISH})(?:[ -](?:{_ENGLISH}|hundred|thousand))*)\b"
    r"|(?P<han>[零一二两三四五六七八九十百千万]+|半)"
)
_UNIT = "|".join(sorted(map(re.escape, _UNITS), key=len, reverse=True))
_PER = rf"(?: ?(?:/|per |每)(?P<per>{'|'.join(_DENOMINATORS)})(?![a-z]))?"
_QUANTITY = re.compile(rf"(?:{_NUMBER})(?:[ \-+多余个]{{0,3}}(?P<unit>{_UNIT})(?![a-z]){_PER})?")
_LIST_NUMBER = re.compile(r"(?:^|(?<=[;:。]))\s*\d{1,2}[.、)](?=\s*[^\W\d])")
_RANGE_GAP = re.compile(r"\s*(?:-|–|~|/|to|or|到|至|或)\s*")


class Quantity(NamedTuple):
    value: Decimal
    unit: str | None

    @property
    def is_measure(self) -> bool:
        return self.unit is not None and self.unit not in _COUNTS

    def __str__(self) -> str:
        return f"{self.value:f} {self.unit or ''}".strip()


def stated_quantities(text: str) -> set[Quantity]:
    """What a text asserts. A number word with no unit ("one cause", "一些") is only a manner of speech."""
    text = _LIST_NUMBER.sub(" ", _normalise(text))
    return {quantity for quantity, in_digits in _scan(text) if in_digits or quantity.unit}


# Every statement of a case is held against the same source.
@lru_cache(maxsize=64)
def supported_quantities(source: str) -> frozenset[Quantity]:
    """Everything that a faithful restatement of the source could assert."""
    source = _normalise(source)
    implied = [
        match.expand(meaning)
        for pattern, meaning in _IMPLIED.items()
        for match in re.finditer(pattern, source)
    ]
    found = {quantity for quantity, _ in _scan(" ; ".join([source, *implied]))}
    bare = (quantity.value for quantity in found if quantity.unit is None)
    understood = {Quantity(value, unit) for value in bare for unit in _UNDERSTOOD}
    return frozenset(found | understood | {Quantity(quantity.value, None) for quantity in found})


def _normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    # Digits in a name, and 一 as an article ("一次检查", "一片红点"), count nothing.
    text = re.sub(r"hba1c|covid-?19|sp?a?o2|(?<![每天日周月服吃用次各])一[次片]", " ", text)
    text = re.sub(r"\bhalf (?:of )?an? (?=tab|pill)", "0.5 ", text)
    # "Once" alone is usually a conjunction.
    return re.sub(
        r"\b(?:twice|thrice|once(?= (?:an?|per|daily|weekly|every|in an?)\b))",
        lambda m: _MULTIPLES[m[0]],
        text,
    )


def _scan(text: str) -> list[tuple[Quantity, bool]]:
    found: list[tuple[Quantity, bool]] = []
    later: re.Match[str] | None = None
    unit = None
    for match in reversed(list(_QUANTITY.finditer(text))):
        # In "20 to 40 mg" the unit belongs to both ends.
        opens_range = later and _RANGE_GAP.fullmatch(text, match.end(), later.start())
        unit = _UNITS.get(match["unit"]) or (unit if opens_range else None)
        if match["per"]:
            unit = f"{unit}/{_DENOMINATORS[match['per']]}"
        found += [(Quantity(value.normalize(), unit), bool(match["digits"])) for value in _values(match)]
        later = match
    return found


def _values(match: re.Match[str]) -> list[Decimal]:
    if match["digits"]:
        return [Decimal(match["digits"].replace(",", ""))]
    if match["han"] == "半":
        return [Decimal("0.5")]
    parts = re.split("[ -]", match["words"]) if match["words"] else list(match["han"])
    # Neighbouring Chinese digits give a rough range: 两三天 is two or three days.
    if rough := re.search("[一二两三四五六七八][二两三四五六七八九]", match["han"] or ""):
        return [_total(parts[:cut] + parts[cut + 1 :]) for cut in (rough.start(), rough.start() + 1)]
    return [_total(parts)]


def _total(parts: list[str]) -> Decimal:
    total = pending = 0
    for part in parts:
        if part in ("万", "thousand"):
            total, pending = ((total + pending) or 1) * _SCALES[part], 0
        elif part in _SCALES:
            total, pending = total + (pending or 1) * _SCALES[part], 0
        else:
            pending += _WORD_VALUES.get(part) or _HAN_DIGITS.get(part, 0)
    return Decimal(total + pending)
