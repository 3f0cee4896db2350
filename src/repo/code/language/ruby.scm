[(method) (singleton_method)] @function
[(class) (module)] @type
(assignment left: (constant) @name) @value
((call method: (identifier) @_attribute arguments: (argument_list (simple_symbol) @name)) @value
  (#any-of? @_attribute "attr_reader" "attr_writer" "attr_accessor"))
((call method: (identifier) @_runner arguments: (argument_list . (string) @name) block: (_)) @function
  (#any-of? @_runner "it" "test" "specify" "scenario"))
((body_statement (identifier) @section) (#any-of? @section "public" "protected" "private"))
((call method: (identifier) @_hider arguments: (argument_list (simple_symbol) @hidden))
  (#any-of? @_hider "private" "protected" "private_class_method" "private_constant"))
(comment) @comment
[(string) (heredoc_body)] @string
