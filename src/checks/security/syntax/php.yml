id: sql-from-variables
language: php
rule:
  any:
    - pattern: $_->$METHOD($$$TEXT)
    - pattern: $_::$METHOD($$$TEXT)
    - pattern: $FUNCTION($$$TEXT)
constraints:
  METHOD: { regex: '^(query|multi_query|exec|prepare|execute(Query|Statement)|select|insert|update|delete|statement|unprepared|get_(results|row|var))$' }
  FUNCTION: { regex: '^\\?(mysqli?_(multi_)?query|mysqli_prepare|pg_query|sqlsrv_query)$' }
---
id: shell-from-variables
language: php
rule:
  any:
    - pattern: $RUN($$$TEXT)
    - { kind: shell_command_expression, pattern: $TEXT }
constraints:
  RUN: { regex: '^\\?(exec|shell_exec|system|passthru|popen|proc_open)$' }
---
id: unsafe-deserializer
language: php
rule: { pattern: $LOAD($DATA) }
constraints:
  LOAD: { regex: '^\\?unserialize$' }
---
id: tls-unverified
language: php
rule:
  any:
    - kind: function_call_expression
      regex: '^\\?curl_setopt\([^,]+,\s*\\?CURLOPT_SSL_VERIFY(PEER|HOST),\s*(?i:false|0)\s*\)$'
    - kind: array_element_initializer
      regex: '^(\\?CURLOPT_SSL_VERIFY(PEER|HOST)|.verify_peer(_name)?.)\s*=>\s*(?i:false|0)$'
    - kind: array_element_initializer
      regex: '^.verify.\s*=>\s*false$'
      inside: { kind: program, regex: 'use GuzzleHttp\\', stopBy: end }
