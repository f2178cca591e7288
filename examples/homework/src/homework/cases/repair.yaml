# Model-labelled. promptboard eval homework.parser:repair cases/repair.yaml
- {text: "In 4ABC, AB = AC.", expected: "In △ABC, AB = AC."}
- {text: "Prove that 6 ABD = 6 ACD.", expected: "Prove that ∠ ABD = ∠ ACD."}
- {text: "The angles of a triangle add up to 180�.", expected: "The angles of a triangle add up to 180°."}
- {text: "Take 4 from 9: 9 � 4 = 5.", expected: "Take 4 from 9: 9 − 4 = 5."}
- {text: "A shop sells 4 DVD players.", expected: "A shop sells 4 DVD players."}
- {text: "在�ABC中，�A = 60°。", expected: "在△ABC中，∠A = 60°。"}
- {text: "已知AB垂直于CD，即AB�CD。", expected: "已知AB垂直于CD，即AB⊥CD。"}
