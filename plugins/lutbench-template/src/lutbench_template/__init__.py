"""Example lutbench plugins. Import nothing here: lutbench loads this file whenever it lists configs."""
