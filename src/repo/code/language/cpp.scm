; Added to the query for C.
[(class_specifier body: (_)) (alias_declaration) (concept_definition)] @type
(field_declaration declarator: (_) @name) @assignment
(field_initializer_list) @aside
(access_specifier) @section
; What `public:` becomes in a class with a macro before its name.
((labeled_statement label: (_) @_label) @section (#any-of? @_label "public" "protected" "private"))
(raw_string_literal) @string
