description: Prompts that are filled in when the suite runs
prompts:
  - "{{ greeting | twice }} {{ name }}: {{ facts }} ({{ env.AWS_EC2_METADATA_DISABLED }})"
  - '[{"role": "user", "content": "{{ name | twice }} {{ facts }}"}]'
providers: ["openai:chat:demo-1"]
nunjucksFilters: {twice: twice.cjs}
defaultTest:
  assert: [{type: icontains, value: tea}]
tests:
  - vars: {name: 'Ada "A"', greeting: "Hi {{ name }}"}
    options: {transformVars: "({name: vars.name.toUpperCase()})", prefix: "Note. "}
  - vars: {name: 小明, greeting: Hello, facts: "file://facts.py"}
