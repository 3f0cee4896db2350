id: sql-from-variables
language: ruby
rule:
  kind: call
  any:
    - all:
        - has: { field: method, regex: '^(execute|exec|exec_query|query|select_(all|one|rows|values?)|(find|count)_by_sql)$' }
        - has: { field: arguments, has: { nthChild: 1, pattern: $TEXT } }
    - all:
        - has: { field: method, regex: '^(where|having|update_all)$' }
        - has: { field: arguments, has: { nthChild: 1, kind: string, pattern: $CLAUSE } }
---
id: shell-from-variables
language: ruby
rule:
  any:
    - { kind: subshell, pattern: $TEXT }
    # With a second argument, Ruby starts no shell.
    - kind: call
      regex: '^((Kernel\.)?(system|exec|spawn)|IO\.popen|Open3\.(capture|popen)\w+)[( ]'
      has:
        field: arguments
        has: { nthChild: 1, pattern: $TEXT }
        not: { has: { nthChild: 2, not: { kind: pair } } }
---
id: unsafe-deserializer
language: ruby
rule:
  kind: call
  regex: '^(::)?(Marshal\.(load|restore)|(YAML|Psych)\.unsafe_load(_file)?)[( ]'
  has: { field: arguments, has: { nthChild: 1, pattern: $DATA } }
---
id: tls-unverified
language: ruby
rule:
  any: [{ kind: assignment }, { kind: pair }]
  regex: 'verify_(mode|ssl)\s*(=>?|:)\s*OpenSSL::SSL::VERIFY_NONE$|^:?verify_ssl\s*(=>|:)\s*false$'
