"""The drugs that a text names."""

import difflib
import re
from functools import cache
from itertools import pairwise

from ...core.name_tables import drug_tables
from ...core.text import HAN

# The dictionary also lists foods, the body's own substances and ordinary words.
_NOT_DRUGS = frozenset(
    "antibodies antibody serotonin histamine endorphins androgens transaminase sgot sgpt hbsag sunscreen "
    "oats caps aloe aloes peppermint caffeine saline thyrotropin"
    " gonadotropin analgesic analgesics".split()
)
_WORD = re.compile(r"[a-z]{4,}")
_GLOSSED = re.compile(r"\b([a-z]{4,}) \(([a-z]+)\)", re.IGNORECASE)

# Chinese generic names share stems, as international ones do. The character before a stem (or the
# two after 头孢) tells the drugs of one family apart.
_STEMS = (
    "雷他定 氯地平 "
    "沙坦 普利 洛尔 地平 伐他汀 他汀 贝特 噻嗪 塞米 西林 霉素 米星 环素 沙星 硝唑 康唑 洛韦 他韦 "
    "卡韦 福韦 美拉唑 拉唑 替丁 必利 立酮 司琼 双胍 列汀 列净 列酮 波糖 鲁肽 洛芬 昔布 昔康 芬酸 "
    "西泮 唑仑 西汀 曲林 普兰 替林 氮平 硫平 哌唑 曲坦 巴林 喷丁 米松 尼松 可的松 卡松 奈德 司特 "
    "特罗 他定 利嗪 格雷 沙班 肝素 单抗 替尼 卡因 那非 唑嗪 雄胺 孕酮 雌醇 膦酸 茶碱 溴索 咪唑"
)
_WHOLE_NAMES = (
    "阿司匹林 布洛芬 对乙酰氨基酚 扑热息痛 胰岛素 华法林 地高辛 硝酸甘油 螺内酯 吲达帕胺 胺碘酮 "
    "左甲状腺素 优甲乐 丙硫氧嘧啶 别嘌醇 非布司他 苯溴马隆 秋水仙碱 甲氨蝶呤 卡马西平 丙戊酸 苯妥英 "
    "左旋多巴 美多芭 吗啡 曲马多 可待因 吗丁啉 蒙脱石 乳果糖 硫糖铝 铝碳酸镁 果胶铋 铋钾 甲钴胺 "
    "叶酸 异烟肼 利福平 沙丁胺醇 扑尔敏 倍他乐克 拜新同 络活喜 波立维 立普妥 拜糖平 达喜 抗生素 "
    "利尿剂 黄体酮 维拉帕米 地尔硫 利血平"
)
_CHINESE_DRUG = re.compile(
    rf"{'|'.join(_WHOLE_NAMES.split())}|(?:头孢|格列)(?![类后药等和或片胶的没不也了])[{HAN}]{{2}}"
    rf"|(?:地|艾司|埃索|左旋|右旋)?(?![用服吃和与或及的加予是如虑当])[{HAN}](?:{'|'.join(_STEMS.split())})"
    rf"|(?!肠溶|[缓控]释|分散|[用服吃的])[{HAN}](?![用服吃的])[{HAN}](?=胶囊|颗粒|口服液|注射液|软膏|糖浆|丸)"
)
# Any other Western drug is spelt by its sound, in characters that ordinary prose seldom puts side by side.
_CHEMICAL = set("吡呋胍磺喹啉嘧哌嗪噻羧汀酮昔硝溴吲唑胺酯醇酚苯氟氯咪嘌呤啶酰肼腈砜噁呱铵肽")
_FOREIGN = set("韦奈莱尼帕拉洛诺罗伐贝巴泼妥坦沙司斯曲莫尔卡吉佐依伊林")
_SYLLABLES = (
    "阿艾安氨奥倍比丙波布达地丁多恶法非芬夫福格谷环甲金可克来兰雷利磷硫隆仑美米马吗那纳宁普齐瑞塞赛舒"
    "松索他特替托维西辛乙异匹平定酸素明敏苏坎缬厄培群柳孕雌左黄碱昂丹扎右沃泰替拓必"
)
_BY_SOUND = re.compile(f"[{''.join(_CHEMICAL | _FOREIGN)}{_SYLLABLES}]{{3,}}")
_ALSO_WORDS = "可来吗多定必"
# Herbal remedies have ordinary words for names, so only the verb and the form show them.
_TAKEN = re.compile(
    rf"(?:服用|口服|加用|改用|[服吃予用])(?:(?![药的了后用服])[{HAN}]){{1,5}}?([{HAN}]{{2}})(?<![药两一半数几粒])[片散](?![剂步])"
)


def _chinese_drugs_absent_from(source: str, text: str) -> set[str]:
    absent = {name for name in _CHINESE_DRUG.findall(text) + _TAKEN.findall(text) if name not in source}
    for run in _BY_SOUND.findall(text):
        name = run.strip(_ALSO_WORDS)
        pieces = [name[start : start + 3] for start in range(len(name) - 2)]
        is_name = len(pieces) > 1 or (pieces and set(name) & (_CHEMICAL | _FOREIGN))
        if is_name and not any(piece in source for piece in pieces) and not any(a in run for a in absent):
            absent.add(name)
    return absent


@cache
def _dictionary() -> dict[str, list[str]]:
    return drug_tables()["drug_variant_to_canonical"]


def _english_drugs(words: set[str]) -> dict[str, set[str]]:
    dictionary = _dictionary()
    return {
        word: {name.removesuffix("s") for name in [word, *dictionary[word]]}
        for word in words - _NOT_DRUGS
        if word in dictionary
    }


def drugs_absent_from(source: str, text: str) -> list[str]:
    """The drugs that `text` names and `source` does not, under any brand name or misspelling."""
    absent = list(_chinese_drugs_absent_from(source, text))
    if mentioned := _english_drugs(set(_WORD.findall(text.lower()))):
        words = re.findall("[a-z]+", source.lower())
        named = _english_drugs(set(_WORD.findall(source.lower())))
        known = set().union(*named.values())
        # Pairs too, because a name can be typed with a stray space.
        pairs = [a + b for a, b in pairwise(words) if a not in named and b not in named]
        spellings = [word for word in words if word not in named] + pairs
        absent += [
            word
            for word, names in mentioned.items()
            if not names & known and not difflib.get_close_matches(word, spellings, 1, 0.85)
        ]
    return sorted(absent)


def with_brands_of(source: str, text: str) -> str:
    """Mend the spelling of unlisted brands, which the source shows to be such: "onabet (sertaconazole)"."""
    brands = [brand for brand, drug in _GLOSSED.findall(source.lower()) if drug in _dictionary()]

    def respelt(glossed: re.Match[str]) -> str:
        written = glossed[1].lower()
        meant = [] if written in brands else difflib.get_close_matches(written, brands, 1, 0.85)
        return f"{meant[0].title()} ({glossed[2]})" if meant else glossed[0]

    return _GLOSSED.sub(respelt, text)


def doses_by_drug(text: str) -> dict[str, str]:
    """Each drug with the number that directly follows its name."""
    return {
        name: dose
        for name, dose in re.findall(
            rf"([a-z]{{4,}}|[{HAN}]{{3}}) ?\(?(\d+(?:\.\d+)?) ?(?:mg|mcg|毫克)", text.lower()
        )
        if name in _dictionary() or not name.isascii()
    }
