package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	neon := Set{
		Name: "neon", lanes: 4, floatWidth: 16, intWidth: 16,
		floatPanel: floatPanelNEON, intTile: intTileNEON, intRow: intRowNEON,
		rotate: rotateNEON, narrow: narrowNEON,
		addNorm: addNormNEON, gelu: geluNEON, softmax: softmaxNEON,
	}
	if !cpu.ARM64.HasASIMDDP {
		return []*Set{&neon}
	}
	dot := neon
	dot.Name, dot.intTile, dot.intRow = "neon-dot", intTileDotNEON, intRowDotNEON
	return []*Set{&dot, &neon}
}
