module github.com/cairn/cairn

go 1.26.0

require github.com/danielgtaylor/huma/v2 v2.40.0 // indirect
