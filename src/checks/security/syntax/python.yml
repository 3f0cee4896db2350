id: sql-from-variables
language: python
rule: { pattern: $RUN($$$TEXT) }
constraints:
  RUN: { regex: '\.(execute|executemany|executescript|exec_driver_sql|raw|query|fetch|fetchrow|fetchval|read_sql|read_sql_query)$' }
---
id: shell-from-variables
language: python
rule:
  any:
    - pattern: $RUN($$$TEXT)
      has: { field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$' }
    - pattern: $RUN($$$TEXT)
      has: { field: arguments, has: { kind: keyword_argument, regex: '^shell\s*=\s*True$' } }
    - pattern: '[$SHELL, $FLAG, $TEXT]'
      inside: { kind: argument_list }
constraints:
  SHELL: { regex: '\b(ba|z|da)?sh.$' }
  FLAG: { regex: '^.-l?c.$' }
---
id: unsafe-deserializer
language: python
rule:
  pattern: $LOAD($$$DATA)
  any:
    - has: { field: function, regex: '^((c?[pP]ickle|cloudpickle|dill|marshal)\.loads?|jsonpickle\.decode|yaml\.unsafe_load(_all)?)$' }
    - all:
        - has: { field: function, regex: '^yaml\.load(_all)?$' }
        - any:
            - has: { field: arguments, regex: '\bC?(Unsafe)?Loader\s*,?\s*\)$' }
            - pattern: $_LOAD($_ONLY)
---
id: tls-unverified
language: python
rule:
  any:
    - kind: keyword_argument
      regex: '^(verify|verify_ssl)\s*=\s*False$'
      inside:
        kind: argument_list
        follows: { regex: '^(requests|httpx|aiohttp|urllib3|boto3)\.|(?i:session|client)\.(get|post|put|patch|delete|head|request)$' }
    - kind: keyword_argument
      regex: '^cert_reqs\s*=\s*.?(ssl\.)?CERT_NONE.?$'
    - kind: assignment
      regex: '(\.verify_mode\s*=\s*(ssl\.)?CERT_NONE|(?i:session)\.verify\s*=\s*False|=\s*ssl\._create_unverified_context)$'
    - pattern: ssl._create_unverified_context()
