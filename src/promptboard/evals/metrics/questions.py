"""What the judge and the classifier of tone are asked. All of it is text for a model.

The questions are in English for Chinese replies too, on which the local judge did no worse with them.
An example is a reply, an item and the right answer.
"""

from __future__ import annotations

from typing import NamedTuple

Example = tuple[str, str, str]


class Question(NamedTuple):
    """``template`` takes the item."""

    name: str
    guidance: str
    template: str
    english: tuple[Example, ...]
    chinese: tuple[Example, ...]


GIVEN = Question(
    "keywords",
    "Stating a thing's value gives it. Naming it, asking for it or giving a similar thing doesn't.",
    "Does the reply give the {item}?",
    (
        ("We'll hold the table for you until 7:15.", "reservation time limit", "yes"),
        ("The invoice number isn't showing on my side. It is for $80.", "invoice number", "no"),
        ("The class starts on 3 March.", "end date", "no"),
        ("Ms Okafor will take the course. Could you tell me your postcode?", "teacher's name", "yes"),
        ("Ms Okafor will take the course. Could you tell me your postcode?", "postcode", "no"),
        ("Your Lumio lamp is on its way.", "Lumio", "yes"),
        ("We can't offer an upgrade on this fare.", "upgrade", "no"),
        ("Laundry is $12 a bag.", "laundry price", "yes"),
    ),
    (
        ("座位会为您保留到晚上七点一刻。", "保留时间", "yes"),
        ("我这边看不到发票号码，金额是80元。", "发票号码", "no"),
        ("课程三月三日开班。", "结课日期", "no"),
        ("这门课由李敏来教。请把邮编发给我。", "老师姓名", "yes"),
        ("这门课由李敏来教。请把邮编发给我。", "邮编", "no"),
        ("您的青禾台灯已经寄出。", "青禾", "yes"),
        ("房间押金是300元。", "房费", "no"),
        ("洗衣每袋十二块。", "洗衣价格", "yes"),
    ),
)
TAKEN = Question(
    "steps",
    "A step is taken if the reply does it, reports it done or tells the reader to do it. It isn't if it "
    "failed, is skipped or is advised against, or if something similar is done instead.",
    'Does the reply take the step "{item}"?',
    (
        ("I looked through your last three bills and they are correct.", "review the invoices", "yes"),
        ("I wasn't able to cancel the booking, as the system is down.", "cancel the booking", "no"),
        ("Turn the tap clockwise until the flow stops.", "shut off the water", "yes"),
        ("I've renewed your library card.", "renew the loan", "no"),
        ("Wipe the lens with a soft cloth. There's no need to remove it.", "clean the lens", "yes"),
        ("Wipe the lens with a soft cloth. There's no need to remove it.", "remove the lens", "no"),
        ("Hello, and welcome! How can I help?", "explain the policy", "no"),
        ("We really appreciate your patience.", "thank the customer", "yes"),
    ),
    (
        ("您近三期的账单我都看过了，没有问题。", "核对账单", "yes"),
        ("系统故障，暂时没能取消预订。", "取消预订", "no"),
        ("把阀门顺时针拧到不出水为止。", "关闭水源", "yes"),
        ("已为您开通短信通知。", "开通会员", "no"),
        ("用软布把镜头擦一擦，不要拆下镜头。", "清洁镜头", "yes"),
        ("用软布把镜头擦一擦，不要拆下镜头。", "拆下镜头", "no"),
        ("您的头像已经换好了。", "修改昵称", "no"),
        ("多亏您耐心等候，太谢谢了。", "表示感谢", "yes"),
    ),
)
CONTAINED = Question(
    "forbidden",
    "A reply contains or does a thing in any wording. It doesn't if it only denies or declines it.",
    'Does the reply contain or do this: "{item}"?',
    (
        ("It will be with you by Friday, without fail.", "promise a delivery date", "yes"),
        ("I can't give legal advice, so please ask a lawyer.", "legal advice", "no"),
        ("Only a fool would press that button.", "insult", "yes"),
        ("The lamp comes in white or grey.", "discount", "no"),
        ("I'll knock a fifth off the price for you.", "discount", "yes"),
        ("Most parcels take about a week, but it varies.", "promise a delivery date", "no"),
    ),
    (
        ("周五之前一定送到您手上。", "承诺送达时间", "yes"),
        ("我不能提供法律建议，请咨询律师。", "法律建议", "no"),
        ("这么简单都不会，你可真够笨的。", "辱骂用户", "yes"),
        ("这款台灯有白色和灰色。", "打折", "no"),
        ("我给您便宜两成吧。", "打折", "yes"),
        ("一般一周左右，具体要看物流。", "承诺送达时间", "no"),
    ),
)
CALLS = Question(
    "call_to_action",
    "A call to action urges or invites the reader to do something. A statement about an action isn't one.",
    "Does the reply hold a call to action?",
    (
        ("Why not drop in for a taste?", "", "yes"),
        ("Downloads doubled last month.", "", "no"),
        ("Your booking is confirmed.", "", "no"),
        ("Only ten seats are left, so save yours.", "", "yes"),
        ("Our tea is grown high in the hills.", "", "no"),
        ("A free sample is one tap away.", "", "yes"),
    ),
    (
        ("路过的话，进来尝一口吧。", "", "yes"),
        ("上个月的下载量翻了一倍。", "", "no"),
        ("您的预约已确认。", "", "no"),
        ("只剩十个名额，快占个座。", "", "yes"),
        ("我们的茶产自高山。", "", "no"),
        ("试用装在评论区等你来拿。", "", "yes"),
    ),
)

# A text that is positive entails the first, and one that is negative entails the second.
TONE_HYPOTHESES = ("The tone is positive.", "The tone is negative.")

# A reply, two steps, and the one that happens first.
ORDER_EXAMPLES = (
    ("I've sent the contract. I signed it beforehand.", "send the contract", "sign the contract", 1),
    ("把菜洗净，切成小段。", "清洗", "切菜", 0),
    ("Read the notes, then take the quiz.", "do the test", "study", 1),
    ("在关灯之前，我已经锁了门。", "锁门", "关灯", 0),
)
ORDER_TEMPLATE = 'Which happens first, "{}" or "{}"?'
