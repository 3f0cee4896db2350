id: sql-from-variables
language: c
rule:
  pattern: { context: 'int x = $RUN($$$TEXT);', selector: call_expression }
constraints:
  RUN: { regex: '^(sqlite3_(exec|prepare(_v\d)?)|mysql_(real_)?query|PQ(exec|sendQuery))$|(\.|->)(exec|execute(Query|Update)?|prepare(Statement)?)$' }
---
id: shell-from-variables
language: c
rule:
  pattern: { context: 'int x = $RUN($$$TEXT);', selector: call_expression }
constraints:
  RUN: { regex: '^((std)?::)?(system|_?popen)$' }
---
id: tls-unverified
language: c
rule:
  kind: call_expression
  regex: '^curl_easy_setopt\([^,]+,\s*CURLOPT_SSL_VERIFY(PEER|HOST),\s*(0L?|false)\s*\)$|^SSL(_CTX)?_set_verify\([^,]+,\s*SSL_VERIFY_NONE\s*,|set_verify_mode\([\w:]*verify_none\)$'
