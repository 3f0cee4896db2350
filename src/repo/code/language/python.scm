(function_definition) @function
(class_definition) @type
(module (expression_statement (assignment left: (identifier) @name) @value))
(comment) @comment
(expression_statement (string) @comment)
(string) @string
