"""The classic learned-LUT methods as lutbench plugins. Entry points name the modules, so this imports none."""
