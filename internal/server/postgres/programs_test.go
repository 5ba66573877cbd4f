package postgres

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMacOSSyncsThroughTheDrivesCache(t *testing.T) {
	const setting = "--wal_sync_method=fsync_writethrough"
	if !slices.Contains(cluster{}.settings("", "darwin"), setting) || slices.Contains(cluster{}.settings("", "linux"), setting) {
		t.Error("macOS needs the setting, and PostgreSQL on Linux refuses it")
	}
}

func TestChoose(t *testing.T) {
	found := []installation{{"old", 14}, {"new", 17}, {"matching", 15}}
	data := t.TempDir()
	if got, err := choose(found, data); err != nil || got.bin != "new" {
		t.Errorf("for an empty folder: %v, %v", got, err)
	}
	for want, machine := range map[string][]installation{"not installed": nil, "only version 14": found[:1]} {
		_, err := choose(machine, data)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), installCommand()) {
			t.Errorf("with %v: %v", machine, err)
		}
	}
	if err := os.WriteFile(filepath.Join(data, "PG_VERSION"), []byte("15\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := choose(found, data); err != nil || got.bin != "matching" {
		t.Errorf("for data of version 15: %v, %v", got, err)
	}
}
