package encoder_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/model/encoder"
	"github.com/cairn/cairn/internal/model/encoder/kernel"
	"github.com/cairn/cairn/internal/testkit/embedtest"
)

func load(t testing.TB, options encoder.Options) *encoder.Model {
	t.Helper()
	model, err := encoder.Load(embedtest.Dir(t), options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func encode(t testing.TB, w *encoder.Workspace, text string, maxTokens int) []float32 {
	t.Helper()
	vector := make([]float32, 384)
	if err := w.Encode(vector, text, maxTokens, nil); err != nil {
		t.Fatal(err)
	}
	return vector
}

func cosine(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func TestMatchesONNXRuntime(t *testing.T) {
	exact := load(t, encoder.Options{Float32: true})
	exactSpace, fastSpace := exact.NewWorkspace(), load(t, encoder.Options{}).NewWorkspace()
	for _, reference := range references {
		if got := exact.Tokens(reference.text); reference.ids != nil && !slices.Equal(got, reference.ids) {
			t.Errorf("%q has tokens %v, want %v", reference.text, got, reference.ids)
		}
		vector := encode(t, exactSpace, reference.text, 0)
		for i, want := range reference.start {
			if !(math.Abs(float64(vector[i]-want)) < 1e-4) {
				t.Errorf("%.40q: element %d is %g, want %g", reference.text, i, vector[i], want)
			}
		}
		floor := 0.999
		if reference.text == "" {
			floor = 0.998 // only [CLS] and [SEP], whose activations are the hardest to quantise
		}
		if c := cosine(vector, encode(t, fastSpace, reference.text, 0)); !(c >= floor) {
			t.Errorf("%.40q: int8 has cosine %.5f to float32", reference.text, c)
		}
	}
}

func TestEverySetOfKernelsGivesTheSameVector(t *testing.T) {
	const text = "Retry the upload, since the storage service drops one request in ten."
	want := encode(t, load(t, encoder.Options{Float32: true}).NewWorkspace(), text, 0)
	for _, set := range kernel.Supported() {
		got := encode(t, load(t, encoder.Options{Kernels: set}).NewWorkspace(), text, 0)
		if c := cosine(got, want); !(c >= 0.9995) {
			t.Errorf("%s has cosine %.5f", set.Name, c)
		}
	}
}

func TestWorkspace(t *testing.T) {
	model := load(t, encoder.Options{})
	long := strings.Repeat("one two three four five ", 100)

	t.Run("forgets earlier texts", func(t *testing.T) {
		used := model.NewWorkspace()
		encode(t, used, "unrelated "+long, 0)
		for _, tokens := range []int{2, 3, 5, 31, 33, 65} {
			if !slices.Equal(encode(t, used, long, tokens), encode(t, model.NewWorkspace(), long, tokens)) {
				t.Errorf("%d tokens give another vector in a used workspace", tokens)
			}
		}
	})
	t.Run("reads only maxTokens", func(t *testing.T) {
		w := model.NewWorkspace()
		if !slices.Equal(encode(t, w, long, 5), encode(t, w, "one two three", 0)) {
			t.Error("five tokens are not [CLS], three words and [SEP]")
		}
	})
	t.Run("does not allocate", func(t *testing.T) {
		w, vector := model.NewWorkspace(), make([]float32, model.Dimensions())
		if n := testing.AllocsPerRun(5, func() { _ = w.Encode(vector, "Où est le café? 数据库 배포 🎉", 0, nil) }); n > 0 {
			t.Errorf("%v allocations", n)
		}
	})
	t.Run("stops when pause fails", func(t *testing.T) {
		stop := errors.New("stop")
		if err := model.NewWorkspace().Encode(make([]float32, 384), long, 0, func() error { return stop }); !errors.Is(err, stop) {
			t.Errorf("got %v", err)
		}
	})
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	source := embedtest.Dir(t)
	for _, c := range []struct{ file, content, want string }{
		{"config.json", `{"hidden_size": 100}`, "do not fit"},
		{"config.json", `<html>`, "config.json"},
		{"vocab.txt", "a\nb\n", "vocabulary has no"},
		{"model.safetensors", "version https://git-lfs", "not a safetensors file"},
		{"model.safetensors", "\x02\x00\x00\x00\x00\x00\x00\x00{}", "is missing"},
	} {
		dir := t.TempDir()
		err := os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o644)
		for _, name := range []string{"config.json", "vocab.txt", "model.safetensors"} {
			if name != c.file {
				err = errors.Join(err, os.Symlink(filepath.Join(source, name), filepath.Join(dir, name)))
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := encoder.Load(dir, encoder.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s holding %q: got %v, want %q", c.file, c.content, err, c.want)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	text := strings.Repeat("one two three four five ", 100)
	for _, set := range kernel.Supported() {
		w, vector := load(b, encoder.Options{Kernels: set}).NewWorkspace(), make([]float32, 384)
		for _, tokens := range []int{16, 128} {
			b.Run(fmt.Sprintf("%s/tokens=%d", set.Name, tokens), func(b *testing.B) {
				for b.Loop() {
					_ = w.Encode(vector, text, tokens, nil)
				}
			})
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load(b, encoder.Options{})
	}
}
