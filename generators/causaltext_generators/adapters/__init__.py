"""The built-in generators, a folder each. They arrive by entry point, as other packages' do."""
