"""Compare a converted model on llama.cpp with its original weights on transformers, in float32.

It needs torch and transformers, which `make test-semantic` installs. The texts were written by a model.
"""

import argparse
import math
import random
import statistics
import tempfile
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

from promptboard.models.local import llama_server, weights
from promptboard.models.local.convert import convert

TEXTS = {
    "English": [
        "The quick brown fox didn't jump; it's TIRED, and THEY'RE asleep.",
        "  Two leading spaces,\ta tab,   three spaces and a trailing one ",
        "A naïve café owner's “résumé” — sent by e-mail to ada@example.com…\r\n\r\nThanks! 🙂",
    ],
    "Chinese": [
        "我的航班取消了，现在还在机场等着，怎么办？",
        "請問飯店有沒有提供早餐？房價是ＮＴ＄３，２００。",
        "订单A1024已于3月5日发货（顺丰），预计2～3天送达。\n\n　　谢谢！",
    ],
    "Digits": [
        "3.14159265358979 and 1,234,567.89 and 007",
        "2026-12-26T08:30:00+08:00, +44 20 7946 0958",
        "Totals:\n    12   345\n  6789     0\n½ ² ٣",
    ],
    "Code": [
        "def f(x):\n    if x >= 10:\n        return [\n            1,\n            x**2,\n        ]\n",
        '{"name": "weather", "arguments": {"city": "北京", "days": 3}}',
        "for (int i = 0; i < n; ++i) {\n\t\tsum += a[i]; // <b>done</b>\n}\n\n\n",
    ],
}
WEATHER = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": "The weather in a city. 查询天气。",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}
CALL = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": {"city": "北京"}}}
SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "北京天气怎么样？"}
CHATS = {
    "no system message": ([USER], None),
    "a system message": ([SYSTEM, USER], None),
    "several turns": ([SYSTEM, USER, {"role": "assistant", "content": "晴。"}, SYSTEM, USER], None),
    "tools": ([SYSTEM, USER], [WEATHER]),
    "a tool's call and result": (
        [
            SYSTEM,
            USER,
            {"role": "assistant", "content": "", "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "1", "content": "Rain"},
        ],
        [WEATHER],
    ),
}
LABELS = ("flight", "hotel", "vehicle", "payment")
TASK = f"Name the topic of the message. Reply with only one of: {', '.join(LABELS)}"
MESSAGES = [
    "Is there a later departure to Rome?",
    "我的行李没有到。",
    "The sheets are dirty.",
    "房间里有吹风机吗？",
    "Where do I return the van?",
    "租的车打不着火了。",
    "Why was I charged 49.90 twice?",
    "可以开发票吗？",
    "Can I sit next to my wife?",
    "登机口改到哪里了？",
    "What time is check-out?",
    "能加一张床吗？",
    "Is insurance included for a second driver?",
    "还车前要加满油吗？",
    "My voucher has expired.",
    "退款什么时候到账？",
    "We missed the connection in Doha.",
    "飞机上有餐食吗？",
    "Is the spa open on Sundays?",
    "隔壁太吵了，想换一间。",
    "The windscreen is cracked.",
    "有七座的商务车吗？",
    "Do you accept bank transfers?",
    "能用支付宝吗？",
]


def ask(served, route, body):
    return llama_server.ask(served.base_url, served.api_key, route, body)


def compare_tokens(served, tokenizer):
    def same(text):
        ids = ask(served, "/tokenize", {"content": text})["tokens"]
        return ids == tokenizer.encode(text, add_special_tokens=False)

    # Pre-tokenizers differ where two kinds of character meet, so slices of the texts are also shuffled.
    source, draw = "".join(text for texts in TEXTS.values() for text in texts), random.Random(0)
    starts = [draw.sample(range(len(source)), 10) for _ in range(500)]
    mixed = ["".join(source[at : at + draw.randint(1, 6)] for at in each) for each in starts]
    for kind, texts in (TEXTS | {"Random mixes": mixed}).items():
        print(f"  Token ids, {kind}: {sum(map(same, texts))} of {len(texts)} texts are the same")


def compare_templates(served, tokenizer):
    for name, (messages, tools) in CHATS.items():
        ours = ask(served, "/apply-template", {"messages": messages, "tools": tools or []})["prompt"]
        theirs = tokenizer.apply_chat_template(messages, tools, add_generation_prompt=True, tokenize=False)
        print(f"  Chat template, {name}: {'the same' if ours == theirs else 'differs'}")
        if ours != theirs:
            print(f"    llama.cpp:    …{ours[-260:]!r}\n    transformers: …{theirs[-260:]!r}")


def predict(folder, tokenizer, chats):
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for chat in chats:
        inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        yield model(**inputs).logits[0, -1].softmax(-1)


def compare_predictions(served, tokenizer, chats, expected):
    """Each side renders and tokenizes the chat itself. A label is chosen by its first token."""
    firsts = [tokenizer.encode(label, add_special_tokens=False)[0] for label in LABELS]
    assert len(set(firsts)) == len(LABELS)
    same_token, same_label, distances = 0, 0, []
    for chat, theirs in zip(chats, expected, strict=True):
        prompt = ask(served, "/apply-template", {"messages": chat})["prompt"]
        reply = ask(served, "/completion", {"prompt": prompt, "n_predict": 1, "n_probs": 2000})
        ours = torch.zeros_like(theirs)
        for each in reply["completion_probabilities"][0]["top_logprobs"]:
            ours[each["id"]] = math.exp(each["logprob"])
        same_token += int(ours.argmax() == theirs.argmax())
        same_label += int(ours[firsts].argmax() == theirs[firsts].argmax())
        distances.append(float((ours - theirs).abs().sum()) / 2)
    total = len(distances)
    print(f"  The likeliest next token is the same for {same_token} of {total} messages")
    print(f"  The likeliest label is the same for {same_label} of {total}")
    print(f"  Total variation distance: median {statistics.median(distances):.3f}, most {max(distances):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=list(weights.BUILT_IN))
    parser.add_argument("--messages", type=int, default=len(MESSAGES), help="How many to predict on.")
    options = parser.parse_args()
    repo = weights.BUILT_IN[options.model]
    served = llama_server.serve(weights.gguf_path(repo))
    folder = Path(snapshot_download(repo, allow_patterns=["*.json", "*.jinja", "model*.safetensors"]))
    print(f"{options.model}: {repo} at {folder.name[:7]}")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    compare_tokens(served, tokenizer)
    compare_templates(served, tokenizer)
    task = {"role": "system", "content": TASK}
    chats = [[task, {"role": "user", "content": each}] for each in MESSAGES[: options.messages]]
    with torch.inference_mode():
        expected = list(predict(folder, tokenizer, chats))
    print("As Q8_0, which is what users get:")
    compare_predictions(served, tokenizer, chats, expected)
    with tempfile.TemporaryDirectory() as scratch:
        convert(folder, unrounded := Path(scratch, "f16.gguf"), repo, quantize=False)
        print("As F16:")
        compare_predictions(llama_server.serve(unrounded), tokenizer, chats, expected)


if __name__ == "__main__":
    main()
