# A class cannot be mixed in.

class Module
end

class Class < Module
  undef append_features, prepend_features, extend_object, module_function
end
