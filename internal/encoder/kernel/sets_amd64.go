package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Portable()
	avx2.Name, avx2.floatWidth, avx2.floatPanel = "avx2", 16, floatPanelAVX2
	if !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL {
		return []*Set{avx2}
	}
	avx512 := Portable()
	avx512.Name, avx512.floatWidth, avx512.floatPanel = "avx512", 32, floatPanelAVX512
	return []*Set{avx512, avx2}
}
