"""Write the variants of 200 sentences of three public data sets, for another model or a person to label.

Each line holds the set, the kind, the original and the variant. Without --writer they are the rules'.
With it they are the writer's, and only those that the judge kept.
"""

import argparse
import json
from pathlib import Path

import sentences

import promptboard as pb
from promptboard.datasets.perturbations.settings import WRITTEN_KINDS
from promptboard.evals.perturb import perturb

SETS = ("crosswoz_intent_zh", "banking77", "asap_zh")


def echo(message: str) -> str:
    return message


def main(data, output, part, count, writer, judge, kind):
    settings = pb.Perturb(kinds=kind or (WRITTEN_KINDS if writer else ()), writer=writer)
    with output.open("w", encoding="utf-8") as file:
        for at, name in enumerate(SETS):
            texts = sentences.read(data, name, part)[: len(range(at, count, len(SETS)))]
            made = perturb(pb.Suite(echo, [{"message": each} for each in texts], judge=judge), settings)
            originals = {each.id: each.inputs["message"] for each in made.cases if each.group != "perturbed"}
            for case in (each for each in made.cases if each.group == "perturbed"):
                row = {"set": name, "kind": case.columns["perturbation"], "original": originals[case.id]}
                print(json.dumps(row | {"variant": case.inputs["message"]}, ensure_ascii=False), file=file)
            print(name, len(texts), "sentences:", made.kinds, made.writer or "", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds each data set's rows.jsonl.")
    parser.add_argument("output", type=Path, help="The .jsonl file to write.")
    parser.add_argument("--part", choices=sentences.PARTS, default="held-out")
    parser.add_argument("--count", type=int, default=200, help="The number of sentences, over all the sets.")
    parser.add_argument("--writer", help="A model's name, such as local:granite-2b.")
    parser.add_argument("--judge", help="The model that checks the writer. By default, the writer itself.")
    parser.add_argument("--kind", action="append", help="Make only this kind.")
    main(**vars(parser.parse_args()))
