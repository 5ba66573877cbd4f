package wordpiece_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/model/encoder/wordpiece"
)

const pieces = "[PAD] [UNK] [CLS] [SEP] cafe un do ##do ##ne ##able , [ ] x ##x 数 ᄒ ##ᅡ ##ᆫ"

func tokenizer(t testing.TB) *wordpiece.Tokenizer {
	t.Helper()
	tokenizer, err := wordpiece.New(strings.NewReader(strings.ReplaceAll(pieces, " ", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestEncode(t *testing.T) {
	names := strings.Fields(pieces)
	for text, want := range map[string]string{
		"":                       "",
		"Undoable,done":          "un ##do ##able , do ##ne",
		"CAFÉ cafe\u0301":        "cafe cafe",
		"ca\x00f\u200be\xff":     "cafe",
		"do\u00a0do\u3000do":     "do do do",
		"undoing do":             "[UNK] do",
		"do数据do":                 "do 数 [UNK] do",
		"한":                      "ᄒ ##ᅡ ##ᆫ",
		"do[SEP]do [sep]":        "do [SEP] do [ [UNK] ]",
		strings.Repeat("x", 100): "x" + strings.Repeat(" ##x", 7),
		strings.Repeat("x", 101): "[UNK]",
	} {
		var got []string
		for _, id := range tokenizer(t).Encode(nil, text, 10) {
			got = append(got, names[id])
		}
		if want := strings.Fields("[CLS] " + want + " [SEP]"); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}

func FuzzEncode(f *testing.F) {
	f.Add("Undoable, CAFÉ 数 한 [SEP]\xff\u1f82", uint8(6))
	tokenizer := tokenizer(f)
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		whole, cut := tokenizer.Encode(nil, text, 4*len(text)+2), tokenizer.Encode(nil, text, int(limit))
		kept := min(len(whole), max(int(limit), 2)) - 1
		if want := append(whole[:kept:kept], whole[len(whole)-1]); !slices.Equal(cut, want) {
			t.Errorf("cut to %v, want %v", cut, want)
		}
	})
}
