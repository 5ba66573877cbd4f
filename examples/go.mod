module github.com/cairn/cairn/examples

go 1.26.0

require github.com/cairn/cairn v0.0.0

replace github.com/cairn/cairn => ../
