# For: promptboard eval homework.feedback:select. The labels are model-labelled.
- level: intermediate
  result: wrong
  step: 3x + 6 = x + 8
  reason: The sign of 6 has changed.
  choices: &equation
    1: An equation doesn't follow from the one before.
    2: A short hint is enough.
    3: A plus or minus sign was lost or turned round.
    4: No single step is to blame.
  expected: 3
- {level: intermediate, result: wrong, step: 2x = 8 − 6, reason: 移项时没有变号。, choices: *equation, expected: 3}
- {level: beginner, result: wrong, step: x = 14, reason: Only the left side was divided by 2., choices: *equation, expected: 1}
- {level: intermediate, result: wrong, step: 3x − 2 = x + 8, reason: 这个方程与上一步不等价。, choices: *equation, expected: 1}
- level: advanced
  result: wrong
  step: 5 − 9 = 4
  reason: The result should be negative.
  choices: &advanced
    1: A short hint is enough.
    2: A plus or minus sign was lost or turned round.
    3: No single step is to blame.
  expected: 2
- {level: advanced, result: wrong, step: 7 × 8 = 54, reason: The two sides are not equal., choices: *advanced, expected: 1}
