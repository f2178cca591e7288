prompts: ["Say <{{ reply }}>"]
providers: ["openai:chat:demo-1"]
tests:
  - vars:
      reply:
        - SELECT name FROM users
        - SELECT age FROM staff
        - SELECT name FROM
        - SELECT name::text FROM users
        - "Here:⏎```sql⏎SELECT name FROM users⏎```"
    assert:
      - type: is-sql
      - type: not-is-sql
      - type: contains-sql
      - {type: is-sql, value: {databaseType: PostgresQL}}
      - {type: is-sql, value: {allowedTables: ["select::null::users"]}}
      - {type: not-is-sql, value: {allowedColumns: ["select::null::name"]}}
