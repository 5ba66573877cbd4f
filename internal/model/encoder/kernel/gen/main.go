// Command gen writes the kernels' assembly into the parent folder, one
// instruction set a run. It is a module of its own, so that avo stays out of
// Cairn's dependencies.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	name := flag.String("isa", "", "avx2, avx512, vnni or neon")
	flag.Parse()
	switch *name {
	case "avx2":
		isa{name: "AVX2", lanes: 8}.kernels()
	case "avx512":
		isa{name: "AVX512", lanes: 16}.kernels()
	case "vnni":
		isa{name: "VNNI", lanes: 16, vnni: true}.intTiles()
	case "neon":
		if err := writeNEON("../neon_arm64"); err != nil {
			log.Fatal(err)
		}
		return
	default:
		log.Fatalf("unknown instruction set %q", *name)
	}
	build.Generate()
}
