id: sql-from-variables
language: go
rule:
  pattern: { context: 'func f() { $_.$RUN($$$TEXT) }', selector: call_expression }
constraints:
  RUN: { regex: '^((Must)?Exec|Query(Row)?x?|Prepare|Select|Raw)(Context)?$' }
---
id: shell-from-variables
language: go
rule:
  any:
    - pattern: { context: 'func f() { exec.Command($SHELL, $FLAG, $TEXT) }', selector: call_expression }
    - pattern: { context: 'func f() { exec.CommandContext($_, $SHELL, $FLAG, $TEXT) }', selector: call_expression }
constraints:
  SHELL: { regex: '\b((ba|z|da)?sh|cmd(\.exe)?).$' }
  FLAG: { regex: '^.(-l?c|/[cC]).$' }
---
id: tls-unverified
language: go
rule:
  any:
    - kind: keyed_element
      regex: '^InsecureSkipVerify:\s*true$'
    - kind: assignment_statement
      regex: '\.InsecureSkipVerify\s*=\s*true$'
  # This is also how a check of one's own takes the place of the usual one.
  not:
    inside:
      any: [{ kind: composite_literal }, { kind: block }]
      regex: 'Verify(PeerCertificate|Connection)\s*[:=]'
      stopBy: end
