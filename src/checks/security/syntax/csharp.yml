id: sql-from-variables
language: csharp
rule:
  any:
    - pattern: new $COMMAND($$$TEXT)
    - pattern: $RUN($$$TEXT)
    - kind: assignment_expression
      all:
        - has: { field: left, regex: '\bCommandText$' }
        - has: { field: right, pattern: $TEXT }
constraints:
  COMMAND: { regex: '(?i)(sql|sqlite|oracle|odbc|oledb)(Command|DataAdapter)$' }
  RUN: { regex: '\.((From|Execute)SqlRaw|SqlQueryRaw|Query(First|Single)?(OrDefault)?|Execute(Scalar|Reader)?)(Async)?(<.*>)?$' }
---
id: shell-from-variables
language: csharp
rule:
  any:
    - pattern: Process.Start($SHELL, $TEXT)
    - pattern: new ProcessStartInfo($SHELL, $TEXT)
    - kind: assignment_expression
      all:
        - has: { field: left, regex: '\bArguments$' }
        - has: { field: right, regex: '^\W+(-c|/[cC]) ', pattern: $TEXT }
      inside: { kind: block, regex: 'FileName\s*=\s*"[\w/]*\b((ba|z)?sh|cmd(\.exe)?)"', stopBy: end }
constraints:
  SHELL: { regex: '\b((ba|z|da)?sh|(cmd|powershell|pwsh)(\.exe)?)"$' }
---
id: unsafe-deserializer
language: csharp
rule:
  any:
    - kind: object_creation_expression
      has: { field: type, regex: '\b(Binary|Soap|Los|ObjectState)Formatter$|\bNetDataContractSerializer$' }
    - kind: assignment_expression
      regex: '\bTypeNameHandling\s*=\s*TypeNameHandling\.(All|Auto|Objects)$'
      not: { inside: { kind: initializer_expression, regex: SerializationBinder } }
---
id: tls-unverified
language: csharp
rule:
  kind: assignment_expression
  all:
    - has: { field: left, regex: 'Certificate(Custom)?ValidationCallback$' }
    - has: { field: right, regex: '^(\([^)]*\)\s*=>\s*true|(\([^)]*\)\s*=>|delegate)\s*\{\s*return true;\s*\})$|\.DangerousAcceptAnyServerCertificateValidator$' }
