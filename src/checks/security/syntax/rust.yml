id: sql-from-variables
language: rust
rule: { pattern: $RUN($$$TEXT) }
constraints:
  RUN: { regex: '(\.|::|^)(execute(_batch)?|batch_execute|prepare(_cached)?|(sql_|simple_)?query(_as|_one|_opt|_row|_scalar)?|raw_sql)(::<.*>)?$' }
---
id: shell-from-variables
language: rust
rule:
  any:
    - pattern: $COMMAND.arg($FLAG).arg($TEXT)
    - pattern: $COMMAND.args([$FLAG, $TEXT])
    - pattern: $COMMAND.args(&[$FLAG, $TEXT])
constraints:
  COMMAND: { regex: 'Command::new\("[\w/]*\b((ba|z|da)?sh|cmd)"\)' }
  FLAG: { regex: '^"(-l?c|/[cC])"$' }
---
id: tls-unverified
language: rust
rule:
  any:
    - kind: arguments
      regex: '^\(true\)$'
      follows: { regex: 'danger_accept_invalid_(certs|hostnames)$' }
    - kind: arguments
      regex: '^\((\w+::)*SslVerifyMode::NONE\)$'
      follows: { regex: '\.set_verify$' }
