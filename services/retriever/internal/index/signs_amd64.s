//go:build !purego

#include "textflag.h"

// func measureAVX2(distances *[32]uint16, group, costs *byte, size int) (least uint16)
// size is a positive multiple of 32. Y0 sums the even rows, and Y1 the odd ones.
TEXT ·measureAVX2(SB), NOSPLIT, $0-34
	MOVQ      group+8(FP), SI
	MOVQ      costs+16(FP), DX
	MOVQ      size+24(FP), CX
	VPXOR     Y0, Y0, Y0
	VPXOR     Y1, Y1, Y1
	VPCMPEQB  Y7, Y7, Y7
	VPSRLW    $8, Y7, Y7      // 0x00ff in each word
	VPSRLW    $4, Y7, Y6
	VPACKUSWB Y6, Y6, Y6      // 0x0f in each byte

bytes:
	PREFETCHT0     1536(SI)
	VMOVDQU        (SI), Y2
	VPSRLW         $4, Y2, Y3
	VPAND          Y6, Y2, Y2
	VPAND          Y6, Y3, Y3
	VBROADCASTI128 (DX), Y4
	VBROADCASTI128 16(DX), Y5
	VPSHUFB        Y2, Y4, Y2
	VPSHUFB        Y3, Y5, Y3
	VPADDB         Y3, Y2, Y2
	VPSRLW         $8, Y2, Y3
	VPAND          Y7, Y2, Y2
	VPADDUSW       Y2, Y0, Y0
	VPADDUSW       Y3, Y1, Y1
	ADDQ           $32, SI
	ADDQ           $32, DX
	SUBQ           $32, CX
	JNZ            bytes

	// Put the rows back in order.
	MOVQ       distances+0(FP), DI
	VPUNPCKLWD Y1, Y0, Y2
	VPUNPCKHWD Y1, Y0, Y3
	VPERM2I128 $0x20, Y3, Y2, Y4
	VPERM2I128 $0x31, Y3, Y2, Y5
	VMOVDQU    Y4, (DI)
	VMOVDQU    Y5, 32(DI)

	VPMINUW      Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPMINUW      X1, X0, X0
	VPHMINPOSUW  X0, X0
	VMOVD        X0, AX
	VZEROUPPER
	MOVW         AX, least+32(FP)
	RET
