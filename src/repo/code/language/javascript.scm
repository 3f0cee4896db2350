[(function_declaration) (generator_function_declaration) (method_definition)] @function
(class_declaration) @type
(variable_declarator) @value
(assignment_expression left: (member_expression property: (_) @name)) @assignment
((call_expression function: (identifier) @_runner arguments: (arguments . (string) @name)) @function
  (#any-of? @_runner "it" "test"))
(export_specifier name: (_) @exported)
(export_statement value: (identifier) @exported)
((assignment_expression
  left: (member_expression object: (identifier) @_module)
  right: [(identifier) @exported
          (object [(shorthand_property_identifier) @exported (pair value: (identifier) @exported)])])
  (#any-of? @_module "module" "exports"))
(comment) @comment
[(string) (template_string)] @string
