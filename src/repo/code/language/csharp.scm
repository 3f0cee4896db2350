[(method_declaration) (constructor_declaration) (destructor_declaration)
 (local_function_statement)] @function
(operator_declaration operator: _ @name) @function
(indexer_declaration "this" @name) @function
[(class_declaration) (interface_declaration) (struct_declaration) (record_declaration)
 (enum_declaration) (delegate_declaration)] @type
[(property_declaration) (enum_member_declaration)] @value
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @value
[(attribute_list) (constructor_initializer)] @aside
[(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal)
 (interpolated_string_expression)] @string
