description: Ways to write prompts, providers and tests
prompts:
  - file://two.txt
  - id: file://chat.json
    label: chat
  - label: loops
    raw: |
      {# Not sent. #}Items:
      {% for item in items %}
      {{ loop.index }}. {{ item.name | upper }}
      {% endfor %}
      {% if none_yet %}An empty list is true. {% endif %}{{ sizes }} {{ count + 1 }} {{ items | dump }}
  - file://write.cjs
providers:
  - openai:demo-1
  - id: anthropic:messages:demo-2
    config: {temperature: 0.5, max_tokens: 50}
defaultTest:
  vars: {items: [{name: tea}, {name: jam}], none_yet: [], sizes: [1, 2.0], count: 2, source: "a {{ topic }} book"}
  assert: [{type: not-icontains, value: sorry}]
tests:
  - file://tests.csv
  - vars: {topic: [cats, "小明 \"said\"\nso"], Tone: true}
    assert: [{type: javascript, value: "context.vars.Tone === true && output.length > context.vars.count * 20"}]
scenarios:
  - config: [{vars: {Tone: dry}}, {vars: {Tone: "007"}}]
    tests: [{vars: {topic: "file://topic.txt"}, assert: [{type: contains, value: "{{ Tone }}"}]}]
