description: A model that both tools can price
prompts: ["Name {{ count }} rivers."]
providers: ["openai:chat:gpt-4o-2024-11-20"]
tests:
  - vars: {count: [one, two, three, four]}
    assert:
      - {type: cost, threshold: 1}
      # The scripted server reports from 1 to 20 input tokens, so some requests pass this one.
      - {type: cost, threshold: 0.000036}
