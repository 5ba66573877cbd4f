// Command gen writes the kernels' assembly. It is a module of its own, so that
// avo stays out of Cairn's dependencies.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	for _, set := range []isa{{name: "AVX2", lanes: 8}, {name: "AVX512", lanes: 16}} {
		set.floatPanel()
	}
	build.Generate()
}
