# Model-labelled. promptboard eval homework.extractor:pick cases/pick.yaml
- wanted: the one about triangles
  questions: &en
    1: "1. Solve 2x + 3 = 11."
    2: "2. In △PQR, PQ = PR. Prove that ∠Q = ∠R."
    3: "3. A train covers 120 km in 90 minutes. How fast does it go?"
  expected: 2
- {wanted: the speed problem, questions: *en, expected: 3}
- {wanted: the equation, questions: *en, expected: 1}
- {wanted: the one with dice, questions: *en, expected: "null"}
- wanted: 那道几何证明题
  questions: &zh
    1: "一、解方程：2x + 3 = 11。"
    2: "二、一列火车90分钟行驶120千米，求它的速度。"
    3: "三、在△PQR中，PQ = PR。求证：∠Q = ∠R。"
  expected: 3
- {wanted: 火车的那道题, questions: *zh, expected: 2}
- {wanted: 概率题, questions: *zh, expected: "null"}
