description: Providers with protocols of their own
prompts:
  - "user: Be brief.\n  Describe {{ topic }}.\n\nThanks"
  - '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "On {{ topic }}"}]'
providers:
  - id: bedrock:us.anthropic.claude-demo-v1:0
    config: {region: eu-west-1, max_tokens: 50}
  - id: bedrock:amazon.nova-demo-v1:0
    config:
      toolConfig:
        tools: [{toolSpec: {name: note, inputSchema: {json: {properties: {topic: {enum: [tea]}}}}}}]
  - id: replicate:someone/demo
    config: {temperature: 0.5, own_input: 3}
  - id: replicate:someone/demo:abc123
    config: {prompt: {prefix: "<s> ", suffix: " </s>"}}
tests:
  - vars: {topic: [tea, 小明]}
    assert: [{type: contains, value: "{{ topic }}"}, {type: contains, value: '"input":{"topic"'}]
