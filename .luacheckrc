std = "luajit+love"
max_line_length = 120
exclude_files = { "target", "dist", "lua/example/panzer", "crates/cli/template" }
