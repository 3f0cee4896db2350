; Added to the query for JavaScript.
[(method_signature) (abstract_method_signature)] @function
[(abstract_class_declaration) (interface_declaration) (type_alias_declaration) (enum_declaration)] @type
(public_field_definition) @assignment
