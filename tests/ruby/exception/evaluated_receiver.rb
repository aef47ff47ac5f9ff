# Evaluating a String in an object does not change how an error names it.
Settings = Class.new
Settings.new.instance_eval("colour 1") # raises: NoMethodError: undefined method 'colour' for an instance of Settings
