[(function_item) (function_signature_item)] @function
[(struct_item) (enum_item) (union_item) (trait_item) (type_item) (mod_item) (macro_definition)] @type
[(const_item) (static_item)] @value
(impl_item type: (_) @name) @extension
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal)] @string
