//go:build eval

package encoder_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cairn/cairn/bench/internal/onnx"
	"github.com/cairn/cairn/internal/model/encoder"
	"github.com/cairn/cairn/internal/testkit/evaldata"
)

func awkwardTexts() []string {
	return []string{
		"", " \t\n", "ok", "?", "continue", "Café déjà vu, naïve RÉSUMÉ", "Cafe\u0301 İstanbul Straße ΟΔΟΣ",
		"数据库连接失败，请重试", "デプロイはがっかりでした", "배포가 실패했습니다", "🎉", "ship it 🎉👩‍💻 ❤️",
		"привет мир", "مرحبا بالعالم", "नमस्ते दुनिया", "zero\u200bwidth\x00nul\u00a0space\ufffd", "a [SEP] b[MASK] [sep]",
		strings.Repeat("x", 100), strings.Repeat("x", 101), "if err != nil { return fmt.Errorf(\"%w\", err) }", textOf(400),
	}
}

// realTexts returns the lessons and prompts of the cues set.
func realTexts(t *testing.T) (texts []string) {
	set := evaldata.Rows[struct{ Docs, Queries []struct{ Text string } }](t, "cues")[0]
	for _, row := range append(set.Docs, set.Queries...) {
		if row.Text == "" {
			t.Fatal("a row of the cues set has no text")
		}
		texts = append(texts, row.Text)
	}
	return texts
}

func cosine(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func vectorsOf(t *testing.T, model *encoder.Model, texts []string) (vectors [][]float32) {
	workspace := model.NewWorkspace()
	for _, text := range texts {
		vector := make([]float32, model.Dimensions())
		if err := workspace.Encode(vector, text, 0, nil); err != nil {
			t.Fatal(err)
		}
		vectors = append(vectors, vector)
	}
	return vectors
}

func TestVectorsMatchONNXRuntime(t *testing.T) {
	texts := append(awkwardTexts(), realTexts(t)...)
	request := onnx.Request{Texts: texts, Vectors: true}
	reference := onnx.Start(t, "fp32").Run(t, request)
	compare := func(name string, floor, meanFloor float64, vectors [][]float32) {
		least, sum := 1.0, 0.0
		for i, vector := range vectors {
			c := cosine(vector, reference[i].Vector)
			least, sum = min(least, c), sum+c
			if !(c >= floor) {
				t.Errorf("%s: cosine %.5f on %.60q", name, c, texts[i])
			}
		}
		mean := sum / float64(len(texts))
		t.Logf("%s, %d texts: mean cosine %.6f, least %.6f", name, len(texts), mean, least)
		if mean < meanFloor {
			t.Errorf("%s: the mean is under %g", name, meanFloor)
		}
	}
	compare("Cairn float32", 0.9999, 0.9999, vectorsOf(t, load(t, encoder.Options{Float32: true}), texts))
	compare("Cairn int8", 0.997, 0.9995, vectorsOf(t, load(t, encoder.Options{}), texts))
	var quantised [][]float32
	for _, result := range onnx.Start(t, "int8").Run(t, request) {
		quantised = append(quantised, result.Vector)
	}
	compare("ONNX Runtime int8, for comparison", 0, 0, quantised)
}

// characterTexts puts each character of the oldest scripts and symbols in a word.
// Later additions to Unicode are classed differently by each library's tables.
func characterTexts() (texts []string) {
	var words []string
	for _, span := range [][2]rune{
		{0, 0x52F}, {0x5D0, 0x5F4}, {0x620, 0x6FF}, {0x900, 0x97F}, {0xE00, 0xE7F}, {0x1E00, 0x27FF},
		{0x3000, 0x33FF}, {0x4E00, 0x4FFF}, {0xAC00, 0xAFFF}, {0xF900, 0xFB4F}, {0xFE00, 0xFE0F}, {0xFF00, 0xFFFF}, {0x1F300, 0x1F64F},
	} {
		for r := span[0]; r <= span[1]; r++ {
			if !unicode.Is(unicode.Cn, r) {
				words = append(words, "a"+string(r)+"b")
			}
		}
	}
	for chunk := range slices.Chunk(words, 40) {
		texts = append(texts, strings.Join(chunk, " "))
	}
	return texts
}

func TestTokensMatchHuggingFace(t *testing.T) {
	texts := slices.Concat(awkwardTexts(), realTexts(t), characterTexts())
	model := load(t, encoder.Options{})
	for i, result := range onnx.Start(t, "int8").Run(t, onnx.Request{Texts: texts}) {
		if got := model.Tokens(texts[i]); !slices.Equal(got, result.IDs) {
			t.Errorf("%+q\n got %v\nwant %v", texts[i], got, result.IDs)
		}
	}
}
