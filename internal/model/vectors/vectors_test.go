package vectors

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDotMatchesThePortableVersion(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for length := range 420 {
		a, b := make([]int8, length), make([]int8, length)
		for i := range a {
			a[i], b[i] = int8(random.Int()), int8(random.Int())
		}
		if got, want := Dot(a, b), dotPortable(a, b); got != want {
			t.Fatalf("length %d: got %d, want %d", length, got, want)
		}
	}
}

func TestVersionOneStaysReadable(t *testing.T) {
	t.Parallel()
	stored := []byte{1, 1, 2, 0, 0x04, 0x02, 0x01, 0x3c, 0x81, 0}
	if got, err := Encode([][]float32{{-1, 0}}); err != nil || !slices.Equal(got, stored) {
		t.Fatalf("Encode gave %x, %v", got, err)
	}
	other, _ := Encode([][]float32{{-0.6, 0.8}, {1, 0}})
	if got := Cosine(stored, other); math.Abs(float64(got)-0.6) > 0.005 {
		t.Fatalf("Cosine = %v, want 0.6", got)
	}
	if got := Cosine(stored, nil); got != 0 {
		t.Fatalf("Cosine with a missing vector = %v", got)
	}
}

func TestPassagesCoverEverySentence(t *testing.T) {
	t.Parallel()
	got := passages("One is first. Two is next!\nThree has v1.2 inside\n\nFour is here. Five ends it.")
	want := []string{"One is first.", "Two is next!", "Three has v1.2 inside", "Four is here. Five ends it."}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

func TestARepeatedTitleIsEmbeddedOnce(t *testing.T) {
	t.Parallel()
	if got := MemoryText("Keep money in…", "Keep  money\nin cents."); got != "Keep  money\nin cents." {
		t.Errorf("got %q", got)
	}
	if got := MemoryText("Money", "Use cents."); got != "Money\nUse cents." {
		t.Errorf("got %q", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{1, 1, 2, 0, 4, 2, 1, 0x3c, 0x81, 0})
	f.Fuzz(func(t *testing.T, stored []byte) {
		if decoded, err := Decode(stored); err == nil && len(decoded) != int(stored[1]) {
			t.Fatalf("%x gave %d vectors", stored, len(decoded))
		}
	})
}
