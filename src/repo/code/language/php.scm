[(function_definition) (method_declaration)] @function
[(class_declaration) (interface_declaration) (trait_declaration) (enum_declaration)] @type
(const_declaration (const_element . (name) @name)) @value
(enum_case) @value
((function_call_expression
  function: (name) @_runner
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument))) @function
  (#any-of? @_runner "it" "test"))
(attribute_list) @aside
(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc)] @string
