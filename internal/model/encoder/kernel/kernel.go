// Package kernel holds the encoder's inner loops: a portable version of each,
// and assembly versions that are chosen at run time.
package kernel

//go:generate env GOWORK=off go run -C gen . -isa avx2 -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernel
//go:generate env GOWORK=off go run -C gen . -isa avx512 -out ../avx512_amd64.s -stubs ../avx512_amd64.go -pkg kernel
//go:generate env GOWORK=off go run -C gen . -isa vnni -out ../vnni_amd64.s -stubs ../vnni_amd64.go -pkg kernel
//go:generate env GOWORK=off go run -C gen . -isa neon

const (
	// TileRows is the number of rows computed at once. A matrix needs storage
	// for its rows rounded up to a multiple of it.
	TileRows = 4
	// FloatColumns divides the width of every float32 product.
	FloatColumns = 32
)

// Set is every kernel, for one instruction set.
type Set struct {
	// Name names the instruction set.
	Name string

	lanes      int // columns that softmax computes
	floatWidth int // columns that floatPanel computes
	intWidth   int // columns that intTile and intRow compute

	intTile, intRow intKernel // for TileRows rows, and for one

	rotate     func(out, in, scales []float32) (peak float32)
	narrow     func(out []uint8, in []float32, factor float32, offset int)
	floatPanel func(c, a, b []float32, rows, depth, cStride, aRow, aStep, bStride int)
	addNorm    func(x, residual, gain, bias []float32, epsilon float32)
	gelu       func(x []float32)
	softmax    func(x []float32, rows, stride int)
}

// Best returns the fastest set that this processor runs and that passes Check.
func Best() *Set {
	for _, set := range accelerated() {
		if set.Check(0) == nil {
			return set
		}
	}
	return Portable()
}

// Supported returns the sets that this processor has the instructions for,
// fastest first. The last is the portable one.
func Supported() []*Set { return append(accelerated(), Portable()) }

// RoundUp returns the first multiple of unit that is at least n.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// View is a matrix whose element (i, j) is Data[i*Row+j*Column].
type View struct {
	Data        []float32
	Row, Column int
}

// Rows views data as rows that start stride apart.
func Rows(data []float32, stride int) View { return View{Data: data, Row: stride, Column: 1} }

// Multiply sets c (rows × columns) to a (rows × depth) times b (depth × columns).
// The rows of b and c must be contiguous.
func (s *Set) Multiply(c, a, b View, rows, columns, depth int) {
	rows, columns = RoundUp(rows, TileRows), RoundUp(columns, FloatColumns)
	// Assembly checks no bounds, so the last elements are checked here.
	_ = c.Data[(rows-1)*c.Row+columns-1]
	_ = a.Data[(rows-1)*a.Row+(depth-1)*a.Column]
	_ = b.Data[(depth-1)*b.Row+columns-1]
	for j := 0; j < columns; j += s.floatWidth {
		s.floatPanel(c.Data[j:], a.Data, b.Data[j:], rows, depth, c.Row, a.Row, a.Column, b.Row)
	}
}

// AddNorm sets each row of x to the layer norm of its sum with residual's row.
// A row is as long as gain, a multiple of FloatColumns.
func (s *Set) AddNorm(x, residual, gain, bias []float32, epsilon float32) {
	width := len(gain)
	for i := 0; i < len(x); i += width {
		s.addNorm(x[i:i+width], residual[i:i+width], gain, bias[:width], epsilon)
	}
}

// GELU applies the activation in place. FloatColumns divides len(x).
func (s *Set) GELU(x []float32) { s.gelu(x) }

// Softmax normalises each column of x in place. Working down columns keeps a
// vector's lanes independent, so no mask or horizontal sum is needed.
func (s *Set) Softmax(x View, rows, columns int) {
	columns = RoundUp(columns, s.lanes)
	_ = x.Data[(rows-1)*x.Row+columns-1]
	for j := 0; j < columns; j += s.lanes {
		s.softmax(x.Data[j:], rows, x.Row)
	}
}
