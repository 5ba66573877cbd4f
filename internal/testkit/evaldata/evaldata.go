// Package evaldata opens the evaluation sets and samples, which are not in the repository.
package evaldata

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// Path gives a path within the folder that CAIRN_SHARED names.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	folder := os.Getenv("CAIRN_SHARED")
	if folder == "" {
		t.Fatal("set CAIRN_SHARED to the folder that holds eval/ and samples/: see docs/developing/evaluation-data.md")
	}
	return filepath.Join(folder, filepath.Join(parts...))
}

// Rows reads every row of a set.
func Rows[Row any](t testing.TB, set string) (rows []Row) {
	t.Helper()
	file, err := os.Open(Path(t, "eval", set+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatalf("read the set %s: %v", set, err)
	}
	for decoder := json.NewDecoder(unzipped); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			t.Fatalf("read row %d of the set %s: %v", len(rows)+1, set, err)
		}
		rows = append(rows, row)
	}
	return rows
}
