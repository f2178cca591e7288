prompts: ["Is it raining in {{ city }}?"]
providers:
  - id: openai:chat:demo-1
    config:
      tools:
        - type: function
          function:
            name: weather
            parameters: {type: object, required: [city], properties: {city: {type: string}}}
tests:
  - vars: {city: [Oslo, Rome]}
    assert:
      - type: is-valid-openai-tools-call
      - type: is-json
      - {type: javascript, value: "output[0].function.name === 'weather'"}
      - {type: contains, value: '"name":"weather"'}
