package fit

import (
	"math"

	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	rounds   = 250
	stepSize = 0.25
	// A feature seen in fewer examples is left out: it could only memorise them.
	fewestExamples = 3
)

// example is one row of a regression. Its target is a probability.
type example struct {
	features       []score.Feature
	target, weight float64
}

// regress fits a logistic regression by full-batch Adam, which is deterministic. A larger freedom means a weaker L2 penalty.
// If scale is not nil, it widens or narrows that freedom for each feature.
func regress(examples []example, freedom float64, scale func(index uint32) float64) score.Linear {
	indexes, rows := compact(examples)
	bias := len(indexes)
	penalty := make([]float64, bias+1)
	for column, index := range indexes {
		penalty[column] = 1 / freedom
		if scale != nil {
			penalty[column] /= scale(index) * scale(index)
		}
	}
	weights, gradient := make([]float64, bias+1), make([]float64, bias+1)
	mean, variance := make([]float64, bias+1), make([]float64, bias+1)
	for round := 1.0; round <= rounds; round++ {
		for column, weight := range weights {
			gradient[column] = penalty[column] * weight
		}
		for i, row := range rows {
			logit := weights[bias]
			for _, f := range row {
				logit += weights[f.Index] * float64(f.Value)
			}
			miss := examples[i].weight * (score.Sigmoid(logit) - examples[i].target)
			gradient[bias] += miss
			for _, f := range row {
				gradient[f.Index] += miss * float64(f.Value)
			}
		}
		step := stepSize * min(1, 2*(1-round/(rounds+1))) * math.Sqrt(1-math.Pow(0.99, round)) / (1 - math.Pow(0.9, round))
		for column, g := range gradient {
			mean[column] += 0.1 * (g - mean[column])
			variance[column] += 0.01 * (g*g - variance[column])
			weights[column] -= step * mean[column] / (math.Sqrt(variance[column]) + 1e-8)
		}
	}
	linear := score.Linear{Bias: float32(weights[bias]), Weights: map[uint32]float32{}}
	for column, index := range indexes {
		// Three decimal places are plenty, and keep the file small.
		if rounded := math.Round(weights[column]*1024) / 1024; rounded != 0 {
			linear.Weights[index] = float32(rounded)
		}
	}
	return linear
}

// compact renumbers the features that are common enough as columns, and returns each column's own index.
func compact(examples []example) (indexes []uint32, rows [][]score.Feature) {
	seen, columns := make([]int, score.Buckets), make([]uint32, score.Buckets)
	for _, e := range examples {
		for _, f := range e.features {
			if seen[f.Index]++; seen[f.Index] == fewestExamples {
				columns[f.Index] = uint32(len(indexes))
				indexes = append(indexes, f.Index)
			}
		}
	}
	rows = make([][]score.Feature, len(examples))
	for i, e := range examples {
		for _, f := range e.features {
			if seen[f.Index] >= fewestExamples {
				rows[i] = append(rows[i], score.Feature{Index: columns[f.Index], Value: f.Value})
			}
		}
	}
	return indexes, rows
}

// contrast returns a scale that frees the features which lean clearly to one class, after Wang and Manning's NBSVM.
func contrast(examples []example) func(index uint32) float64 {
	const smoothing = 10
	with, without := map[uint32]float64{}, map[uint32]float64{}
	var allWith, allWithout float64
	for _, e := range examples {
		for _, f := range e.features {
			with[f.Index] += e.target
			without[f.Index] += 1 - e.target
		}
		allWith += e.target * float64(len(e.features))
		allWithout += (1 - e.target) * float64(len(e.features))
	}
	prior := allWith / (allWith + allWithout)
	return func(index uint32) float64 {
		odds := (with[index] + smoothing*prior) / (without[index] + smoothing*(1-prior))
		return 0.5 + math.Abs(math.Log(odds*(1-prior)/prior))
	}
}
