package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Set{
		Name: "avx2", lanes: 8, floatWidth: 16, intWidth: 16,
		floatPanel: floatPanelAVX2, intTile: intTileAVX2, intRow: intRowAVX2,
		rotate: rotateAVX2, narrow: narrowAVX2,
		addNorm: addNormAVX2, gelu: geluAVX2, softmax: softmaxAVX2,
	}
	if !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL {
		return []*Set{&avx2}
	}
	avx512 := Set{
		Name: "avx512", lanes: 16, floatWidth: 32, intWidth: 64,
		floatPanel: floatPanelAVX512, intTile: intTileAVX512, intRow: intRowAVX512,
		rotate: rotateAVX512, narrow: narrowAVX512,
		addNorm: addNormAVX512, gelu: geluAVX512, softmax: softmaxAVX512,
	}
	if !cpu.X86.HasAVX512VNNI {
		return []*Set{&avx512, &avx2}
	}
	vnni := avx512
	vnni.Name, vnni.intTile, vnni.intRow = "avx512-vnni", intTileVNNI, intRowVNNI
	return []*Set{&vnni, &avx512, &avx2}
}
