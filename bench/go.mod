module github.com/cairn/cairn/bench

go 1.26.0

require github.com/cairn/cairn v0.0.0

replace github.com/cairn/cairn => ../
