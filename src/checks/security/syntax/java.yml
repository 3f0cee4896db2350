id: sql-from-variables
language: java
rule: { pattern: $_.$RUN($$$TEXT) }
constraints:
  RUN: { regex: '^(execute(Query|Update|LargeUpdate)?|prepare(Statement|Call)|addBatch|create(Native|SQL)?Query|query(For\w+)?|update|rawQuery|execSQL)$' }
---
id: shell-from-variables
language: java
rule:
  any:
    - pattern: Runtime.getRuntime().exec($$$TEXT)
    - pattern: new ProcessBuilder($SHELL, $FLAG, $TEXT)
    - pattern: $_.command($SHELL, $FLAG, $TEXT)
    - pattern: new String[] {$SHELL, $FLAG, $TEXT}
constraints:
  SHELL: { regex: '\b((ba|z|da)?sh|cmd(\.exe)?)"$' }
  FLAG: { regex: '^"(-l?c|/[cC])"$' }
---
id: unsafe-deserializer
language: java
rule:
  pattern: new $READER($$$DATA)
  not:
    any:
      - has: { kind: class_body }
      - inside: { kind: block, regex: setObjectInputFilter, stopBy: end }
constraints:
  READER: { regex: '^(java\.\w+\.)?(ObjectInputStream|XMLDecoder)$' }
---
id: tls-unverified
language: java
rule:
  any:
    - kind: method_declaration
      all:
        - has: { field: name, regex: '^checkServerTrusted$' }
        - has: { field: body, regex: '^\{(\s|//.*|/\*[^;]*\*/)*\}$' }
    - kind: argument_list
      follows: { regex: '[hH]ostnameVerifier$' }
      regex: '^\(\s*(\(\w+,\s*\w+\)\s*->\s*true|NoopHostnameVerifier\.INSTANCE|new NoopHostnameVerifier\(\))\s*\)$'
    - kind: field_access
      regex: '^(InsecureTrustManagerFactory|TrustAllStrategy)\.INSTANCE$'
