[(function_declaration) (method_declaration) (method_elem)] @function
[(type_spec) (type_alias)] @type
[(const_spec) (var_spec)] @value
(comment) @comment
[(interpreted_string_literal) (raw_string_literal)] @string
