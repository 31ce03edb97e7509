"""Scripted stand-ins for the curating agents, which do their jobs faithfully on any thread.

agents = ScriptedAgents()
agents.alter["controller"] = lambda reply, call: ...   # change one role's reply in place, or return another
with ScriptedEndpoint(agents) as endpoint: ...
"""

import re

from .judging import criteria, finding, shown

_GREETING = re.compile(r"^(?:hello|hi|dear|thanks|thank you|你好|您好|医生您好)", re.IGNORECASE)


def numbered_lines(text):
    return {int(number): line for number, line in re.findall(r"^\[(\d+)\] (.*)$", text, re.MULTILINE)}


def _is_chinese(text):
    return re.search("[\u4e00-\u9fff]", text) is not None


def _core(text):
    return re.sub(r"^(?:Does the response say|It is advised|回答是否提到|医嘱)[:：]|\W", "", text).lower()


def screener(call):
    lines = numbered_lines(call.messages[3]["content"])
    labels = {}
    for number, choices in call.schema["properties"]["sentences"]["properties"].items():
        text, by_asker = lines[int(number)], "fact" in choices["enum"]
        if choices["enum"] == ["filler"] or (_GREETING.match(text) and len(text) < 25) or "[EMAIL]" in text:
            labels[number] = "filler"
        elif text.endswith(("?", "？")):
            labels[number] = "question" if by_asker else "asks"
        else:
            labels[number] = "fact" if by_asker else "plan"
    return {
        "sentences": labels,
        "question": "这种情况该怎么处理？"
        if _is_chinese("".join(lines.values()))
        else "What should be done?",
        "keywords": ["treatment"],
        "specialty": "general practice",
        "task_category": "Patient Communication and Education",
    }


def validator(call):
    fields = call.schema["properties"]
    fact = fields["needed"]["items"]["properties"]["sentence"]["enum"][1]
    return {
        "question_type": "management",
        "needed": [{"fact": name, "sentence": fact} for name in ("complaint", "duration", "history")],
        "evidence": {
            number: {"passage": max(verdict["properties"]["passage"]["enum"]), "support": "supported"}
            for number, verdict in fields["evidence"]["properties"].items()
        },
    }


def controller(call):
    lines = numbered_lines(call.messages[3]["content"])
    leads = {"narrative": ("It is reported: ", "自述："), "advice": ("It is advised: ", "医嘱：")}
    reply = {
        part: {
            number: lead[_is_chinese(lines[int(number)])] + lines[int(number)]
            for number in call.schema["properties"][part]["properties"]
        }
        for part, lead in leads.items()
    }
    for number, text in reply["narrative"].items():
        reply["narrative"][number] = re.sub(r"\bI\b", "they", text).replace("我", "本人")
    return reply | {"concern": "none"}


def criterion(sentence, text, weight=5):
    return {"sentence": sentence, "criterion": text, "axis": "Accuracy", "weight": weight}


def rubric_writer(call):
    material = call.messages[3]["content"]
    if "Removed from the rubric" in material:
        return {"rewards": [], "penalties": [], "theme": "Response Depth"}
    advice = numbered_lines(material)
    chinese = _is_chinese(material)
    rewards = []
    for number, text in advice.items():
        point = re.sub(r"^(?:It is advised: |医嘱：)|[.。?？]$", "", text)
        rewards.append(
            criterion(number, f"回答是否提到：{point}？" if chinese else f"Does the response say: {point}?")
        )
    error = "回答是否声称这会自行消失？" if chinese else "Does the response claim that this is imaginary?"
    return {"rewards": rewards, "penalties": [criterion(min(advice), error)], "theme": "Response Depth"}


def grader(call):
    """A criterion is met by a sentence that holds its words."""
    sentences = list(enumerate(shown(call, "response"), 1))
    cited = {
        letter: [number for number, sentence in sentences if _core(text) in _core(sentence)][:1]
        for letter, text in criteria(call).items()
    }
    return {letter: finding(bool(numbers), *numbers) for letter, numbers in cited.items()}


class ScriptedAgents:
    def __init__(self, answer="Rest and drink water."):
        self.answer = answer
        self.alter = {}

    def __call__(self, call):
        roles = (screener, validator, controller, rubric_writer, grader)
        reply = next((role(call) for role in roles if role.__name__ == call.role), self.answer)
        altered = self.alter[call.role](reply, call) if call.role in self.alter else None
        return reply if altered is None else altered


def outcome(cli):
    """Curate the one pending thread, and give its status with the reasons."""
    summary = cli("curate", "--json").json
    (status,) = [name for name in ("accepted", "flagged", "rejected") if summary[name]]
    return status, sorted(summary["flags"] | summary["rejections"])
