id: sql-from-variables
language: javascript
rule:
  kind: call_expression
  all:
    - has: { field: arguments, kind: arguments, has: { nthChild: 1, pattern: $TEXT } }
    - has: { field: function, regex: '\.(query|execute|exec|raw|prepare|run|all|unsafe|\$queryRawUnsafe|\$executeRawUnsafe)$|\bdb\.(get|each)$' }
---
id: shell-from-variables
language: javascript
rule:
  inside: { kind: program, regex: child_process, stopBy: end }
  any:
    - pattern: $RUN($$$TEXT)
      has: { field: function, regex: '^((child_?[pP]rocess|cp|require\(.(node:)?child_process.\))\.)?exec(Sync|Async)?$' }
    - pattern: $RUN($$$TEXT)
      all:
        - has: { field: function, regex: '\b(spawn|execFile)(Sync)?$' }
        - has: { field: arguments, has: { kind: object, has: { kind: pair, regex: '^shell:\s*true$' } } }
    - pattern: '[$FLAG, $TEXT]'
      inside: { kind: arguments, regex: '^\(\s*.(/usr)?(/bin/)?(ba|z|da)?sh.,' }
constraints:
  FLAG: { regex: '^.-l?c.$' }
---
id: unsafe-deserializer
language: javascript
rule:
  pattern: $LOAD($$$DATA)
  has: { field: function, regex: '\bunserialize$' }
  inside: { kind: program, regex: node-serialize, stopBy: end }
---
id: tls-unverified
language: javascript
rule:
  any:
    - kind: pair
      regex: '^.?(rejectUnauthorized|strictSSL).?:\s*false$'
    - kind: assignment_expression
      regex: '^process\.env\W+NODE_TLS_REJECT_UNAUTHORIZED\W*=\s*.?0.?$|\.rejectUnauthorized\s*=\s*false$'
