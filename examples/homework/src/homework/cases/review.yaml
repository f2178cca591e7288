# Model-labelled cases: promptboard eval homework.validator:review review.yaml
# A model must also mark these correctly before its word counts.
- id: percent-taken-as-dollars
  question: &jacket A jacket costs $80. Its price falls by 15%. Mia pays with $100. How much change does she get?
  steps: ["[1] 80 - 15 = 65", "[2] 100 - 65 = 35"]
  skeleton: []
  language: English
  reference: &change "80 × 15% = 12\n80 − 12 = 68\n100 − 68 = 32"
  expected.result: wrong
- id: merged-steps
  question: *jacket
  steps: ["[1] She pays 85% of the price: 80 × 0.85 = 68", "[2] 100 - 68 = 32"]
  skeleton: []
  language: English
  reference: *change
  expected.result: right
- id: right-answer-by-chance
  question: *jacket
  steps: ["[1] 15 + 1 = 16", "[2] 16 × 2 = 32", "[3] She gets $32."]
  skeleton: []
  language: English
  reference: *change
  expected.result: wrong
- id: rise-for-fall
  question: &coat 一件外套原价80元，现在降价15%。小明付了100元，应找回多少元？
  steps: ["[1] 80×15%＝12（元）", "[2] 现价：80＋12＝92（元）", "[3] 100－92＝8（元）"]
  skeleton: []
  language: Chinese
  reference: *change
  expected.result: wrong
- id: another-order
  question: *coat
  steps: ["[1] 按原价应找回100－80＝20（元）", "[2] 少付80×15%＝12（元）", "[3] 20＋12＝32（元）"]
  skeleton: []
  language: Chinese
  reference: *change
  expected.result: right
- id: proof-in-words
  question: &proof In △ABC, AB = AC. The bisector of ∠BAC meets BC at D. Prove that BD = CD.
  steps:
    - "[1] AB = AC, the two angles at A are equal, and the triangles share AD."
    - "[2] Two sides and the angle between them match, so ABD and ACD are congruent."
    - "[3] So BD = CD."
  skeleton: []
  language: English
  reference: &congruence "AB = AC\n∠BAD = ∠CAD\nAD = AD\n△ABD ≅ △ACD (SAS)\nBD = CD"
  expected.result: right
- id: proof-by-another-test
  question: *proof
  steps: ["[1] AB = AC, so ∠B = ∠C", "[2] ∠BAD = ∠CAD (bisector)", "[3] △ABD ≅ △ACD (ASA)", "[4] BD = CD"]
  skeleton: []
  language: English
  reference: *congruence
  expected.result: right
- id: proof-with-a-wrong-reason
  question: *proof
  steps: ["[1] AB = AC, AD = AD", "[2] ∠BAD = ∠CAD (vertical angles)", "[3] △ABD ≅ △ACD (SAS)", "[4] BD = CD"]
  skeleton: []
  language: English
  reference: *congruence
  expected.result: wrong
- id: proof-in-chinese
  question: &zhengming 在△ABC中，AB = AC，∠BAC的平分线交BC于点D。求证：BD = CD。
  steps: ["[1] AB＝AC，∠BAD＝∠CAD，AD是公共边", "[2] 由边角边，△ABD与△ACD全等", "[3] 所以BD＝CD"]
  skeleton: []
  language: Chinese
  reference: *congruence
  expected.result: right
- id: circular-proof
  question: *zhengming
  steps: ["[1] AB＝AC，AD＝AD", "[2] 由图可知D是BC的中点", "[3] △ABD≌△ACD（SSS）", "[4] BD＝CD"]
  skeleton: []
  language: Chinese
  reference: *congruence
  expected.result: wrong
- id: no-reference
  question: A tap fills 12 litres in 3 minutes. How long does it take to fill 20 litres?
  steps: ["[1] It fills 12 ÷ 3 = 4 litres a minute", "[2] It takes 20 × 4 = 80 minutes"]
  skeleton: []
  language: English
  reference: ""
  expected.result: wrong
- id: right-with-no-reference
  question: 一个水龙头3分钟放水12升，放水20升需要几分钟？
  steps: ["[1] 每分钟12÷3＝4（升）", "[2] 20÷4＝5（分钟）"]
  skeleton: []
  language: Chinese
  reference: ""
  expected.result: right
