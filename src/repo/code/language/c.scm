(function_definition declarator: (_) @name) @function
(preproc_function_def) @function
[(struct_specifier body: (_)) (union_specifier body: (_)) (enum_specifier body: (_))] @type
(type_definition declarator: (_) @name) @type
(declaration declarator: (_) @name) @value
(preproc_def value: (_)) @value
[(attribute_specifier) (attribute_declaration)] @aside
(comment) @comment
(string_literal) @string
