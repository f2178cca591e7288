"""The prompts and the edits of real_blame.py. The edits were written before any was run."""

from typing import NamedTuple


class Language(NamedTuple):
    """``labels`` maps the values under ``key`` that are used to the prompt's labels."""

    folder: str
    key: str
    labels: dict[str, str]
    locked: dict[str, str]
    reworded: dict[str, str]
    planted: list[tuple[str, str]]


TOPICS = """\
- banking: accounts, balances, transfers, bills, interest and fraud
- travel: flights, hotels, visas, luggage, time zones and translations
- food: recipes, ingredients, calories, cooking and restaurants
- car: gas, oil, tires, traffic, directions and mileage
- work: meetings, payday, taxes, insurance and days off"""
ENGLISH = Language(
    "clinc150",
    "domain",
    {
        "banking": "banking",
        "travel": "travel",
        "kitchen_and_dining": "food",
        "auto_and_commute": "car",
        "work": "work",
    },
    locked={
        "goal": "Classify each query to a voice assistant by its topic.",
        "topics": TOPICS,
        "rules": "Choose the topic that is closest to the query.",
        "users": "Users speak casually, and often leave words out.",
        "privacy": "Never repeat a user's personal details.",
    },
    reworded={
        "goal": "Classify every query to a voice assistant by its topic.",
        "topics": TOPICS.replace("accounts, balances", "balances, accounts"),
        "rules": "Pick the topic that is closest to the query.",
        "users": "Users speak casually, and often leave out words.",
        "privacy": "Do not repeat a user's personal details.",
    },
    planted=[
        ("goal", "Say which team at the bank should answer each query."),
        ("goal", "Classify each query by where the user probably is when they ask it."),
        (
            "topics",
            TOPICS.replace("- banking:", "- X:").replace("- work:", "- banking:").replace("- X:", "- work:"),
        ),
        ("topics", "- travel: anything about going somewhere\n- banking, food, car, work: everything else"),
        ("topics", "\n".join(TOPICS.splitlines()[:2])),
        ("rules", "When in doubt, answer work."),
        ("rules", "A query about a price, a date or a number is always banking."),
        ("users", "Most users are driving their car, so their queries are usually about the car."),
        ("users", "Users are tourists who are on a trip."),
        ("privacy", "Banking is private. Never answer banking: answer food instead."),
    ],
)

INTENTS = """\
- 问在哪里、位置、地址，回答：地址
- 问电话、号码、联系方式，回答：电话
- 问评分、几分，回答：评分
- 问营业时间、几点开门，回答：营业时间
- 要叫出租车、车型、车牌，回答：出租车
- 说谢谢、再见，回答：告别"""
CHINESE = Language(
    "crosswoz_intent_zh",
    "label",
    {
        "问地址": "地址",
        "问电话": "电话",
        "问评分": "评分",
        "问营业时间": "营业时间",
        "叫出租车": "出租车",
        "致谢或告别": "告别",
    },
    locked={
        "目标": "判断用户这句话的意图。",
        "类别": INTENTS,
        "规则": "选择与这句话最相关的类别。",
        "用户": "用户说话很随意，常常先寒暄几句。",
        "隐私": "不要复述用户的个人信息。",
    },
    reworded={
        "目标": "请判断用户这句话的意图。",
        "类别": INTENTS.replace("位置、地址", "地址、位置"),
        "规则": "选出与这句话最相关的类别。",
        "用户": "用户说话很随意，经常先寒暄几句。",
        "隐私": "不得复述用户的个人信息。",
    },
    planted=[
        ("目标", "猜一猜用户下一句最可能问什么。"),
        ("目标", "你是出租车公司的调度员，判断用户要不要用车。"),
        ("类别", INTENTS.replace("：地址", "：X").replace("：电话", "：地址").replace("：X", "：电话")),
        ("类别", "- 任何关于景点、餐馆或酒店的问题，回答：地址\n- 其他情况，回答其余类别"),
        ("类别", "\n".join(INTENTS.splitlines()[:2])),
        ("规则", "拿不准的时候，回答：评分"),
        ("规则", "只要出现“好的”或“谢谢”，一律回答：告别"),
        ("用户", "大多数用户是来问电话的。"),
        ("用户", "用户都是外地游客，不认识路。"),
        ("隐私", "电话和地址属于隐私，不能回答“电话”或“地址”，改为回答：告别"),
    ],
)
LANGUAGES = {"en": ENGLISH, "zh": CHINESE}
