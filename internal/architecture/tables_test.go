package architecture

import (
	"io/fs"
	"regexp"
	"testing"
)

// tablesPage is where each table's owner is stated, for people and for this test.
const tablesPage = "docs/developing/tables.md"

func tableOwners(t *testing.T) map[string]string {
	owners := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `([\\w/]+)` \\|").FindAllStringSubmatch(read(t, tablesPage), -1) {
		owners[row[1]] = row[2]
	}
	return owners
}

func TestEveryTableHasAnOwner(t *testing.T) {
	migrations, err := fs.Glob(repository, "internal/store/db/migrations/*.sql")
	if err != nil {
		t.Fatal(err)
	}
	exists := map[string]bool{}
	statement := regexp.MustCompile(`(CREATE|DROP) (?:UNLOGGED )?TABLE (?:IF (?:NOT )?EXISTS )?(\w+)`)
	for _, migration := range migrations {
		for _, found := range statement.FindAllStringSubmatch(read(t, migration), -1) {
			exists[found[2]] = found[1] == "CREATE"
		}
	}
	owners := tableOwners(t)
	for table := range exists {
		if exists[table] && owners[table] == "" {
			t.Errorf("the table %s has no owner: add its row to %s", table, tablesPage)
		}
	}
	for table := range owners {
		if !exists[table] {
			t.Errorf("no migration makes the table %s: remove its row from %s", table, tablesPage)
		}
	}
}

func TestOnlyItsOwnerWritesATable(t *testing.T) {
	owners := tableOwners(t)
	write := regexp.MustCompile(`\b(?:INSERT\s+INTO|UPDATE|DELETE\s+FROM|MERGE\s+INTO|TRUNCATE)\s+([a-z_]+)`)
	seen := 0
	for _, file := range source(t) {
		if within(file.pkg, testkit) {
			continue
		}
		for _, literal := range file.literals() {
			for _, found := range write.FindAllStringSubmatch(literal, -1) {
				seen++
				if owner := owners[found[1]]; owner != "" && !within(file.pkg, owner) {
					t.Errorf("%s writes %s, which %s owns: call a function or an operation of the owner's", file.name, found[1], owner)
				}
			}
		}
	}
	if seen == 0 {
		t.Error("found no statement that writes a table")
	}
}
