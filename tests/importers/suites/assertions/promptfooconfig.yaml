# The scripted server repeats what is between the angle brackets, with a line break for each ⏎.
description: Every deterministic assertion on tricky replies
prompts: ["Say <{{ reply }}>"]
providers: ["openai:chat:demo-1"]
defaultTest:
  vars:
    word: Paris
    reply:
      - Paris
      - PARIS
      - " Paris⏎"
      - "Paris⏎"
      - "<think>Rome</think>Paris"
      - "Paris, Rome and Oslo"
      - "paris or ROME"
      - "İstanbul straße"
      - "巴黎"
      - "😀"
      - "٤٢"
      - "42"
      - "42.0"
      - "NaN"
      - "true"
      - "a\u00a0b"
      - "a\rb"
      - '{"city": "Paris", "n": 1}'
      - '{"n": 1.0, "city": "Paris"}'
      - '{"city": "Paris", "n": true}'
      - '{"city": "Paris", "n": 1,}'
      - 'Sure: {"a": {"city": "Oslo"}} and {"city": "Rome"}.'
      - '{broken {"city": 7}'
      - '```json⏎{"city": "Paris"}⏎```'
      - "[1, 2]"
assertionTemplates:
  city:
    type: object
    required: [city]
    properties: {city: {type: string, pattern: "^[A-Z]"}, n: {type: integer}}
tests:
  - description: text
    assert:
      - {type: contains, value: "{{ word }}"}
      - {type: contains, value: 42}
      - {type: not-contains, value: Rome}
      - {type: icontains, value: paris}
      - {type: icontains, value: STRASSE}
      - {type: not-icontains, value: istanbul}
      - {type: not-icontains, value: rome}
      - {type: contains-all, value: [Paris, Rome]}
      - {type: contains-all, value: "Paris , Oslo"}
      - {type: not-contains-all, value: [Paris, Rome]}
      - {type: contains-any, value: '"Paris, Rome",巴黎'}
      - {type: not-contains-any, value: [42, Oslo]}
      - {type: icontains-all, value: [PARIS, rome]}
      - {type: not-icontains-all, value: "PARIS,rome"}
      - {type: icontains-any, value: "oslo, nan"}
      - {type: not-icontains-any, value: [oslo, "a|b"]}
      - {type: starts-with, value: Paris}
      - {type: not-starts-with, value: " "}
      - {type: equals, value: Paris}
      - {type: equals, value: "Paris\n"}
      - {type: equals, value: 42.0}
      - {type: equals, value: true}
      - {type: not-equals, value: "42.0"}
      - {type: levenshtein, value: Pariss, threshold: 1}
      - {type: levenshtein, value: x, threshold: 1}
      - {type: levenshtein, value: Paris}
  - description: patterns
    assert:
      - {type: regex, value: "^Paris$"}
      - {type: regex, value: '^\d+$'}
      - {type: regex, value: '^\w+$'}
      - {type: regex, value: "^.$"}
      - {type: regex, value: "^..$"}
      - {type: regex, value: 'a\sb'}
      - {type: regex, value: "a.b"}
      - {type: regex, value: '[\uD800-\uDBFF][\uDC00-\uDFFF]'}
      - {type: regex, value: '(?<=, )(?<name>R)ome(?! or)'}
      - {type: regex, value: '(.)\1'}
      - {type: regex, value: '\AParis|\p{L}'}
      - {type: not-regex, value: '[^\x00-\x7F]'}
  - description: JSON
    assert:
      - {type: is-json}
      - {type: not-is-json}
      - {type: is-json, value: {$ref: "#/assertionTemplates/city"}}
      - {type: is-json, value: "type: array\nitems: [{const: 1}]"}
      - {type: contains-json}
      - {type: not-contains-json}
      - {type: contains-json, value: {$ref: "#/assertionTemplates/city"}}
      - {type: equals, value: {city: Paris, n: 1}}
      - {type: not-equals, value: [1, 2]}
  - description: code
    assert:
      - {type: javascript, value: "output.length < 6 // UTF-16 units"}
      - {type: javascript, value: "JSON.parse(output).city === context.vars.word"}
      - {type: javascript, value: "output.length / 10", threshold: 0.6}
      - {type: javascript, value: "output.indexOf('Paris')"}
      - {type: javascript, value: "output.includes('a') ? 'true' : true"}
      - {type: javascript, value: "context.prompt === `Say <${output}>`"}
      - {type: not-javascript, value: "output.includes('{{ word }}')"}
      - {type: not-javascript, value: "output.indexOf('Rome')"}
      - type: javascript
        threshold: 0.9
        config: {least: 5}
        value: |
          console.log(output);
          const long = output.length > context.config.least;
          return {pass: long, score: 0.5, reason: "length"};
      - {type: javascript, value: "file://code.cjs:hasDigit"}
      - {type: python, value: "'Paris' in output"}
      - {type: python, value: "str(len(output) > 5)"}
      - {type: python, value: "file://code.py", threshold: 0.5}
      - {type: equals, value: PARIS, transform: "output.trim().toUpperCase()"}
      - {type: contains, value: '{"size":5}', transform: "({size: output.length})"}
  - description: weights
    threshold: 0.6
    assert:
      - {type: icontains, value: paris, weight: 2}
      - {type: is-json}
      - {type: contains, value: Oslo, weight: 0, metric: Oslo}
      - {type: javascript, value: "output.length / 20"}
  - description: sets
    assert:
      - type: assert-set
        threshold: 0.5
        assert: [{type: contains, value: Paris}, {type: is-json}]
      - {type: contains, value: nowhere, weight: 0}
  - description: a transform that may fail
    options: {transform: "JSON.parse(output).city"}
    assert: [{type: equals, value: Paris}]
  - description: limits
    vars: {reply: Paris}
    assert:
      - {type: latency, threshold: 60000}
      - {type: latency, threshold: 0.001}
